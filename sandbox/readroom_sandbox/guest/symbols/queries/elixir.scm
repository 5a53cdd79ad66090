(call target: (identifier) @_form (arguments . (alias) @name) (#eq? @_form "defmodule")) @module
(call target: (identifier) @_form (arguments . (alias) @name)
  (#eq? @_form "defprotocol")) @interface
(call target: (identifier) @_form (arguments . (alias) @name) (#eq? @_form "defimpl")) @impl
(call target: (identifier) @_form
  (arguments . [(identifier) @name (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (#match? @_form "^def(p|macrop?|guardp?|delegate|np?)?$")) @function
(unary_operator operator: "@" operand: (call target: (identifier) @_form
  (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)])))
  (#match? @_form "^(typep?|opaque)$")) @type
(unary_operator operator: "@" operand: (call target: (identifier) @_form
  (arguments (binary_operator left: (call target: (identifier) @name))))
  (#match? @_form "^(macro)?callback$")) @declaration
(unary_operator operator: "@" operand: (call target: (identifier) @name (arguments))
  (#not-match? @name "^((module|type)?doc|spec|typep?|opaque|(macro)?callback|impl|behaviour|derive|deprecated|(module|describe)?tag|compile|dialyzer|enforce_keys|(before|after)_compile)$"))
  @constant
