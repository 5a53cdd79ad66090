"""One small program in each language, asked the same three things.

`m` marks the uses of the method `Card.charge`, beside an unrelated `Phone.charge`. `f` marks those
of the function `fee`, beside another of that name. `i` marks the implementations of `Payer`.
"""

import pytest

from tests.support.marked_code import MarkedRepo

PYTHON = """
    == src/shop/__init__.py
    from .fees import fee as shop_fee  << f
    from .payers import *
    == src/shop/fees.py
    def fee(n):
        return fee(n - 1) if n else 0  << f
    == src/shop/payers.py
    class Payer: ...
    class Card(Payer):  << i
        def charge(self): ...
        def twice(self):
            self.charge()  << m
    class Phone:
        def charge(self): ...
    def make() -> "Card | None": ...
    == app.py
    import shop.fees as prices
    from shop import Card as Plastic, Phone, make
    from shop import shop_fee as levy  << f
    class Gold(Plastic):  << i
        def __init__(self, spare: Plastic):
            self.spare = spare
        def pay(self, cards: list[Plastic], thing):
            super().charge()  << m
            self.spare.charge()  << m
            for each in cards:
                each.charge()  << m
            thing.charge()  << m?
    class Black(Gold): ...  << i
    def run(fee, phone: Phone):
        # make().charge(), then prices.fee(1).
        print("Now charge the fee", fee)
        phone.charge()
        print(f"{make().charge()}")  << m
        (Black(None)
            .charge())  << m
        getattr(phone, "charge")  << m?
        prices.fee(1)  << f
        return levy(2)  << f
    == other.py
    def fee(): ...
    fee()
"""
JAVASCRIPT = """
    == lib/fees.js
    function fee(n) { return n; }
    module.exports = fee;  << f
    == lib/payers.js
    class Payer {}
    class Card extends Payer {  << i
      charge() {}
      twice() { [1].forEach(() => this.charge()); }  << m
    }
    function Phone() {}
    Phone.prototype.charge = function () {};
    module.exports = { Payer, Plastic: Card, Phone };
    == app.js
    const levy = require('./lib/fees');  << f
    const { Plastic, Phone } = require('./lib/payers');
    class Gold extends Plastic {}  << i
    function run(thing) {
      /* levy(1); new Gold().charge() */
      const card = new Gold(), phone = new Phone();
      card?.charge();  << m
      phone.charge();
      thing.charge();  << m?
      return `levy is ${levy(1)}`;  << f
    }
    == other.js
    const fee = () => 1;
    fee();
"""
TYPESCRIPT = """
    == src/lib/fees.ts
    export default function fee(n: number) { return n; }
    == src/lib/payers.ts
    export interface Payer { charge(): void }
    export class Card implements Payer {  << i
      charge() {}
    }
    export class Phone { charge(volts: number) {} }  << i?
    == src/lib/index.ts
    export { default as shopFee } from './fees.js';  << f
    export * from './payers';
    == src/app.ts
    import * as lib from './lib';
    import { Card as Plastic, shopFee as levy } from '@/lib';  << f
    class Gold extends Plastic {  << i
      constructor(private spare: Plastic | undefined) { super(); }
      async pay(cards: Plastic[], payer: lib.Payer, phone: lib.Phone) {
        this.spare!.charge();  << m
        cards[0].charge();  << m
        (await this.next()).charge();  << m
        payer.charge();  << m?
        phone.charge(5);
        return levy(1) + lib.shopFee(2);  << f
      }
      async next(): Promise<Plastic> { return this; }
    }
"""
TSX = """
    == fees.ts
    export const fee = (n: number) => n;
    == payers.ts
    export abstract class Payer {}
    export class Card extends Payer { charge() {} }  << i
    export class Phone { charge() {} }
    == App.tsx
    import { fee } from './fees';  << f
    import { Card, Phone } from './payers';
    export function App(props: { card: Card; phone: Phone }) {
      const { card } = props;
      return (
        <p onClick={() => card.charge()}  << m
           onBlur={() => props.phone.charge()}>
          {fee(1)}  << f
        </p>
      );
    }
"""
GO = """
    == go.mod
    module example.com/shop
    == fees/fees.go
    package fees
    func Fee(n int) int { return n }
    == pay/payers.go
    package pay
    type Payer interface { Charge(n int) error }
    type Card struct{}  << i
    type Phone struct{}
    func (p Phone) Charge(volts, amps float64) {}
    == pay/card.go
    package pay
    func (c *Card) Charge(cents int) (err error) { return nil }
    func New() (*Card, error) { return &Card{}, nil }
    == main.go
    package main
    import (
        prices "example.com/shop/fees"
        "example.com/shop/pay"
    )
    type Gold struct{ *pay.Card }  << i
    type Cash int  << i
    func (Cash) Charge(int) error { return nil }
    func Fee() {}
    func run(payer pay.Payer, phone pay.Phone, all []Gold) {
        // card.Charge(prices.Fee(1)).
        card, _ := pay.New()
        card.Charge(prices.Fee(1))  << m f
        for _, each := range all {
            each.Charge(1)  << m
        }
        payer.(*pay.Card).Charge(1)  << m
        payer.Charge(1)  << m?
        phone.Charge(1, 2)
        Cash(1).Charge(1)
        Fee()
    }
"""
RUST = """
    == Cargo.toml
    [package]
    name = "tea-shop"
    == src/lib.rs
    pub mod fees;
    pub mod payers;
    pub use crate::fees::{fee as shop_fee};  << f
    == src/fees.rs
    pub fn fee(n: u32) -> u32 { n }
    #[cfg(test)]
    mod tests {
        use super::*;
        fn works() { assert_eq!(fee(1), 1); }  << f
    }
    == src/payers/mod.rs
    pub trait Payer {}
    pub trait Lender: Payer {}  << i
    pub struct Card { charge: u32 }  << i
    pub struct Phone;
    impl Card {
        pub fn new() -> Result<Self, ()> { Ok(Card { charge: super::fees::fee(1) }) }  << f
        pub fn charge(&self) -> u32 { self.charge }
    }
    impl Phone { pub fn charge(&self) {} }
    impl Payer for Card {}
    impl<T> Payer for Vec<T> {}  << i
    == tests/app.rs
    use tea_shop::{payers::{self, Card as Plastic}, shop_fee};  << f
    struct Gold;  << i
    impl payers::Lender for Gold {}
    fn run(boxed: &Box<Plastic>, phone: payers::Phone) {
        // boxed.charge();
        let card = Plastic::new()?;
        card.charge();  << m
        boxed.charge();  << m
        Plastic::charge(&card);  << m
        phone.charge();
        things().for_each(|thing| thing.charge());  << m?
        let fee = shop_fee(1);  << f
        println!("{}", fee);
    }
"""
JAVA = """
    == shop/fees/Fees.java
    package shop.fees;
    public class Fees { public static int fee(int n) { return n; } }
    == shop/Payers.java
    package shop;
    public interface Payer {}
    public class Card implements Payer {  << i
        int charge;
        void charge() { charge = 1; }
        Card self() { charge(); return this; }  << m
    }
    public class Phone { void charge() {} int fee() { return fee(); } }
    == app/App.java
    package app;
    import shop.*;
    import static shop.fees.Fees.fee;  << f
    class Gold extends Card {  << i
        <T extends Card> void pay(T card, Phone phone, java.util.List<Card> cards) {
            /** {@link Card#charge} */
            card.charge();  << m
            var made = new Gold();
            made.self().charge();  << m
            ((Card) null).charge();  << m
            cards.forEach(Card::charge);  << m
            cards.forEach(each -> each.charge());  << m?
            phone.charge();
            int fee = fee(shop.fees.Fees.fee(1));  << f
            Payer odd = new Payer() {};  << i
        }
    }
"""
KOTLIN = """
    == fees/Fees.kt
    package shop.fees
    fun fee(n: Int, extra: Int = 0) = n
    == Payers.kt
    package shop
    interface Payer
    open class Card : Payer {  << i
        fun charge() {}
        companion object {
            fun make(): Card = Card()
        }
    }
    class Phone { fun charge() {} }
    object Cash : Payer { val zero = 0 }  << i
    fun fee() = fee()
    == App.kt
    package app
    import shop.Card as Plastic
    import shop.Phone
    import shop.fees.fee as levy  << f
    class Gold(private val spare: Plastic?) : Plastic() {  << i
        fun pay(phone: Phone, cards: List<Plastic>) {
            // charge()
            charge()  << m
            spare?.charge()  << m
            val made = Plastic.make()
            made.charge()  << m
            cards.forEach { it.charge() }  << m?
            phone.charge()
            println("levy is ${levy(1)}")  << f
        }
    }
"""
C = """
    == include/pay.h
    struct Card { int (*charge)(int); struct Card *next; };
    typedef struct { int charge; } Phone;
    int fee(int n);
    #define TWICE(n) (2 * fee(n)) /* fee */  << f
    == fees.c
    #include "pay.h"
    int fee(int n)
    {
        return n;
    }
    == app.c
    #include "pay.h"
    static struct Card cards[] = {
        { .charge = fee },  << m f
    };
    int run(struct Card *card, void *thing)
    {
        Phone one, *phone = 0;
        /* card->charge(1);
           fee(2) */
        card->next->charge(1);  << m
        cards[0].charge(fee(1));  << m f
        ((struct Card *)thing)->charge(1);  << m
        LOOKUP(thing)->charge(1);  << m?
        puts("no fee here");
        return phone->charge;
    }
    == other.c
    static int fee(void) { return 0; }
    int other(void)
    {
        return fee();
    }
"""
CPP = """
    == pay.hpp
    namespace shop {
    class Payer {};
    class Card : public Payer {  << i
     public:
      void charge(int n = 0);
      void twice();
    };
    struct Phone { void charge(); };
    int fee(int n);
    }
    == fees.cpp
    #include "pay.hpp"
    namespace shop {
    void Card::charge(int n) {}
    void Card::twice() { charge(fee(1)); }  << m f
    }
    int shop::fee(int n) { return n; }
    == app.cpp
    #include "pay.hpp"
    using shop::Card;
    namespace prices = shop;
    template <typename T> class Gold : public Card {};  << i
    static int fee(int n) { return n; }
    void run(std::unique_ptr<Card> card, shop::Phone &phone) {
      // card->charge();
      card->charge();  << m
      auto gold = std::make_shared<Gold<int>>();
      gold->charge(prices::fee(1));  << m f
      find().charge();  << m?
      phone.charge();
      fee(1);
    }
"""
C_SHARP = """
    == Fees.cs
    namespace Shop.Prices;
    public static class Fees { public static int Fee(int n) => n; }
    == Payers.cs
    namespace Shop {
      public interface Payer {}
      public partial class Card : Payer {  << i
        public void Charge() {}
      }
      public class Phone { public void Charge() {} int Fee() => Fee(); }
    }
    == CardMore.cs
    namespace Shop {
      public partial class Card { void Twice() { Charge(); } }  << m
    }
    == App.cs
    using Shop;
    using Plastic = Shop.Card;
    using static Shop.Prices.Fees;
    class Gold : Plastic {  << i
      public Card Spare { get; set; }
      void Pay(Phone phone, List<Card> cards) {
        /// <see cref="Charge"/>
        base.Charge();  << m
        Spare?.Charge();  << m
        var made = new Plastic { };
        made.Charge();  << m
        foreach (var each in cards) each.Charge();  << m
        cards.ForEach(each => each.Charge());  << m?
        phone.Charge();
        Log($"Fee is {Fee(1)}");  << f
      }
    }
"""
RUBY = """
    == lib/shop/fees.rb
    module Shop
      def self.fee(n) = n
    end
    == lib/shop/payers.rb
    module Shop
      module Payer; end
      class Card  << i
        include Payer
        def charge; end
        def charge?; end
      end
      class Phone
        def charge; end
        def fee; fee; end
      end
    end
    == app.rb
    class Shop::Gold < Shop::Card  << i
      def initialize
        @spare = Shop::Card.new
      end
      def pay(thing)
        # charge
        charge unless charge?  << m
        @spare&.charge  << m
        Shop::Phone.new.charge
        thing.charge  << m?
        thing.send(:charge)  << m?
        fee = Shop.fee 1  << f
        "the fee is #{fee}"
      end
    end
"""
PHP = """
    == fees.php
    <?php namespace Shop\\Prices;
    function fee(int $n) { return $n; }
    == payers.php
    <?php namespace Shop;
    interface Payer {}
    class Card implements Payer {  << i
        public $charge;
        function charge(): static { return $this->charge; }
        static function make(): self { return new self(); }
    }
    class Phone { function charge() {} }
    function fee() { fee(); }
    == app.php
    <?php namespace App;
    use Shop\\{Card as Plastic, Phone};
    use function Shop\\Prices\\fee as levy;  << f
    class Gold extends Plastic {  << i
        function __construct(private ?Plastic $spare) {}
        function pay(Phone $phone, $thing, $fee) {
            # $this->charge();
            parent::charge();  << m
            $this->spare?->charge();  << m
            $made = \\Shop\\Card::make();
            $made->charge();  << m
            $thing->charge($fee);  << m?
            $phone->charge();
            return levy(1);  << f
        }
    }
"""
SWIFT = """
    == Fees.swift
    func fee(_ n: Int) -> Int { return n }
    == Payers.swift
    protocol Payer {}
    class Card {  << i
        func charge() {}
    }
    extension Card: Payer {
        func twice() { charge() }  << m
    }
    struct Phone {
        func charge() {}
        func fee(_ n: Int) -> Int { return fee(n) }
    }
    == App.swift
    final class Gold: Card {  << i
        var spare: Card?
        func pay(with phone: Phone, cards: [Card]) {
            // charge()
            spare?.charge()  << m
            guard let other = spare else { return }
            other.charge()  << m
            for each in cards { each.charge() }  << m
            cards.forEach { $0.charge() }  << m?
            phone.charge()
            print("fee is \\(fee(1))")  << f
        }
    }
"""
PROGRAMS = {name: text for name, text in dict(globals()).items() if name.isupper()}


@pytest.fixture(params=PROGRAMS, scope="module")
def repo(request, tmp_path_factory):
    repo = MarkedRepo(tmp_path_factory.mktemp("repo"), PROGRAMS[request.param])
    repo.spelled = str.title if request.param in ("GO", "C_SHARP") else str
    return repo


def test_a_method_is_told_from_another_of_its_name(repo):
    method = repo.ask(f"Card.{repo.spelled('charge')}").definitions
    line = max(method, key=lambda each: each.kind == "method")
    assert repo.found(line.name, path=line.path, line=line.line) == repo.marked("m")


def test_a_function_is_followed_through_imports_and_aliases(repo):
    home = next(path for path in repo.files if "fees" in path.lower())
    assert repo.found(repo.spelled("fee"), path=home) == repo.marked("f")


def test_implementations_are_found_at_any_depth(repo):
    if "app.c" in repo.files:
        assert repo.ask("Card", "implementations").total == 0
    else:
        assert repo.found("Payer", "implementations") == repo.marked("i")
