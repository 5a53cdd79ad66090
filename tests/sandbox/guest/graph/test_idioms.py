"""Ways of using a name that are particular to one language. `x` marks what the query returns."""

from unicodedata import normalize

import pytest

from tests.support.marked_code import MarkedRepo

# The symbol and the kind of query, and then the files.
IDIOMS = {
    "a Go map's key": """Red all
        == a.go
        package a
        const Red = 1
        type Paint struct{ Red int }
        var names = map[int]string{Red: "red"}  << x
        var paint = Paint{Red: 2}  << x
    """,
    "Go's type arguments": """Keys calls
        == a.go
        package a
        func Keys[K any](k K) {}
        func run() { Keys[int](1) }  << x
    """,
    "Go's error": """error implementations
        == a.go
        package a
        type Timeout struct{}  << x?
        func (Timeout) Error() string { return "" }
    """,
    "a Go interface that embeds the library's": """Sink implementations
        == a.go
        package a
        type Sink interface { io.Writer; Name() string }
        type File struct{}  << x?
        func (File) Write(p []byte) (int, error) { return 0, nil }
        func (File) Name() string { return "" }
        type Pipe struct{ io.WriteCloser }  << x?
        func (Pipe) Name() string { return "" }
        type Label struct{}
        func (Label) Name() string { return "" }
    """,
    "Go's like-named types in two packages": """Setter implementations
        == a/a.go
        package a
        type Option int
        type Setter interface { Set(o Option) }
        func Both() interface{ Setter } { return nil }
        == b/b.go
        package b
        import first "example.com/a"
        type Option int
        type Right struct{}  << x
        func (Right) Set(first.Option) {}
        type Other struct{}  << x?
        func (Other) Set(Option) {}
    """,
    "Go's build tags": """open calls
        == a_linux.go
        package a
        func open() {}
        == a_windows.go
        package a
        func open() {}
        == b.go
        package a
        func run() { open() }  << x
    """,
    "a Java record's accessor": """Point.x all
        == Point.java
        record Point(int x) {
            int twice() { return x() * 2; }  << x
        }
        class Plot { int left(Point p) { return p.x(); } }  << x
    """,
    "a Java annotation's element": """Tag.rank all
        == Tag.java
        @interface Tag { int rank(); }
        @Tag(rank = 1) class Cart {}  << x
    """,
    "Java's constructors": """Cart.Cart calls
        == Cart.java
        class Cart {
            Cart(int n) {}
            Cart() { this(1); }  << x?
        }
        class Basket extends Cart {
            Basket(Cart other) {
                super(2);  << x?
                new Cart(3);  << x?
            }
        }
    """,
    "a Java enum constant's body": """Op implementations
        == Op.java
        enum Op {
            ADD { int run() { return 1; } },  << x
            NONE;
        }
    """,
    "a method that meets its interface in a subclass": """Engine.go calls
        == All.java
        interface Mover { void go(); }
        class Engine { public void go() {} }
        class Car extends Engine implements Mover {}
        class Road { void use(Mover mover) { mover.go(); } }  << x?
    """,
    "a wrapped React component": """Button calls
        == button.tsx
        const Button = () => <b/>
        export default memo(Button)
        == page.tsx
        import Btn from './button'
        const page = <Btn/>  << x?
    """,
    "a CommonJS export that defines": """start calls
        == start.js
        module.exports = function start() {}
        == main.js
        const boot = require('./start')
        boot()  << x
        boot.call(null)  << x
    """,
    "unpacking a module": """save calls
        == store.ts
        export function save() {}
        == main.ts
        const { save: keep } = await import('./store')
        keep()  << x
    """,
    "a TypeScript namespace": """Geo.distance calls
        == geo.ts
        export namespace Geo { export function distance() {} }
        == main.ts
        import { Geo } from './geo'
        Geo.distance()  << x
    """,
    "a mixin's argument": """Log implementations
        == log.ts
        class Log {}
        class Diary extends Dated(Log) {}  << x
    """,
    "a Vue template": """check calls
        == Form.vue
        <template>
          <!-- check() -->
          <b @click="check">Go</b>  << x?
        </template>
        <script>
        export default { methods: { check() {}, send() { this.check() } } }  << x
        </script>
    """,
    "Rust's format strings": """MAX all
        == a.rs
        const MAX: u8 = 1;
        fn show() { println!("at most {MAX}"); }  << x?
        fn tell() { println!("not the MAX"); }
    """,
    "Rust's derives and macros": """Stored implementations
        == a.rs
        trait Stored {}
        #[derive(Clone, Stored)]
        struct Cart;  << x
        macro_rules! stored { ($t:ty) => { impl Stored for $t {} } }  << x?
    """,
    "a Rust macro, written with its mark": """retry! calls
        == a.rs
        macro_rules! retry { () => {} }
        == b.rs
        fn run() { retry!(); }  << x
    """,
    "a Rust function with its module's name": """read calls
        == lib.rs
        mod read;
        pub use self::read::read;
        fn run() { crate::read(); Vec::read(); }  << x
        == read.rs
        pub fn read() {}
    """,
    "C's annotations": """grab calls
        == mem.h
        static inline __alloc_size(1) void *grab(int size, char __user *from)
        {
        }
        == a.c
        void run(void)
        {
            grab(1, 0);  << x
        }
    """,
    "a C field, and locals of its name": """buf.len all
        == a.c
        struct buf { int len; };
        int size(struct buf *b, int len)
        {
            int *p = &len;
            return b->len;  << x
        }
        int at = offsetof(struct buf, len);  << x?
    """,
    "a C++ enum class": """Colour::Red all
        == a.cpp
        namespace ui { enum class Colour { Red }; }
        bool hot(ui::Colour c) { return c == ui::Colour::Red; }  << x
    """,
    "a C++ header of structs, and a test's fixture": """Disk::tick calls
        == disk.h
        struct Device { int size() const; };
        struct Disk : Device { void tick() {} };
        == disk_test.cc
        struct DiskTest : testing::Test { Disk disk_; };
        TEST_F(DiskTest, Ticks) {
          disk_.tick();  << x
        }
    """,
    "a C++ object on the stack": """Lock calls
        == a.cpp
        struct Lock { Lock(int); };
        void run(Lock &held) {
          Lock lock(1);  << x
        }
    """,
    "a C# attribute and a global using": """ApiAttribute all
        == Api.cs
        namespace Web;
        class ApiAttribute : Attribute {}
        == Usings.cs
        global using Web;
        == Cart.cs
        [Api] class Cart {}  << x
    """,
    "a Kotlin extension": """shout calls
        == Text.kt
        fun String.shout() = this
        fun greet(name: String) = name.shout()  << x
        == Main.java
        class Main { void run() { TextKt.shout("a"); } }  << x?
    """,
    "Swift's argument labels": """Cart.add calls
        == Cart.swift
        struct Cart { func add(item: Int) {} }
        func run(cart: Cart) {
            cart.add(item: 1)  << x
            other().add(view: 1)
        }
    """,
    "Python's cls": """Order calls
        == a.py
        class Order:
            @classmethod
            def make(cls):
                return cls()  << x?
    """,
    "a method's second name": """Mail.send calls
        == a.py
        class Mail:
            def send(self): ...
            post = send
        Mail().post()  << x?
    """,
    "a library's base class under an alias": """logging.Handler implementations
        == a.py
        from logging import Handler as Base
        class Audit(Base): ...  << x?
    """,
    "asking by an alias": """tidy calls
        == a.py
        def clean(): ...
        == b.py
        from a import clean as tidy
        tidy()  << x
    """,
    "Python's scopes": """count all
        == a.py
        count = 0
        def bump():
            global count  << x
            count = count + 1  << x
        def other(items):
            return [count for count in items], dict(count=1)
    """,
    "a decomposed name": "café calls\n"
    + normalize("NFD", "== a.py\ndef café(): ...\ncafé()  << x"),
    "Ruby's super, symbols and aliases": """Form#check calls
        == a.rb
        class Form
          def check; end
          alias verify check  << x
        end
        class Login < Form
          def check
            super  << x?
          end
        end
        forms.each(&:check)  << x?
        Form.new.verify  << x?
    """,
    "a Ruby module inside the class that includes it": """Helpers implementations
        == a.rb
        class Request  << x
          module Helpers; end
          include Helpers
        end
    """,
    "PHP's static and an aliased class": """Order::__construct calls
        == a.php
        <?php namespace Shop;
        class Order {
            function __construct() {}
            static function make() { return new static(); }  << x?
        }
        == b.php
        <?php use Shop\\Order as Sale;
        new Sale();  << x?
    """,
}


@pytest.mark.parametrize("idiom", IDIOMS)
def test_an_idiom_is_followed(tmp_path, idiom):
    query, _, files = IDIOMS[idiom].partition("\n")
    repo = MarkedRepo(tmp_path, files)
    assert repo.found(*query.split()) == repo.marked("x")


def test_an_owner_chooses_among_the_uses_in_a_file(tmp_path):
    repo = MarkedRepo(
        tmp_path,
        """
        == jobs.py
        class Build:
            def run(self): ...
        class Deploy:
            def run(self): ...
        == main.py
        from jobs import Build, Deploy
        Build().run()  << x
        Deploy().run()
        """,
    )
    assert repo.found("Build.run", path="main.py") == repo.marked("x")
    assert "ask for run alone" in repo.ask("Missing.run").notes[0]
