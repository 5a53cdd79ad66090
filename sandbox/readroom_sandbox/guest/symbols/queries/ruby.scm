(class name: (_) @name) @class
(module name: (_) @name) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(alias name: (_) @name alias: (_) @value) @method
(assignment left: (constant) @name right: (_) @value) @constant
(call method: (identifier) @_call arguments: (_ (simple_symbol) @name)
  (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")) @field

(assignment left: (instance_variable) @name right: (_) @value) @member
(operator_assignment left: (instance_variable) @name right: (_) @value) @member
(superclass (_) @base)
(call !receiver method: (identifier) @_call arguments: (_ [(constant) (scope_resolution)] @base)
  (#any-of? @_call "include" "prepend" "extend"))

(assignment left: (identifier) @name right: (_) @value) @local
(left_assignment_list (identifier) @name @local)
(method_parameters [(identifier) @name (_ name: (_) @name)] @local)
(block_parameters [(identifier) @name (_ name: (_) @name)] @local)
(lambda_parameters (identifier) @name @local)
(exception_variable (identifier) @name @local)

[(block) (do_block) (lambda)] @scope
[(comment) (uninterpreted)] @comment
[(string_content) (heredoc_content) (simple_symbol) (hash_key_symbol)] @string
