(class name: (_) @name) @class
(module name: (_) @name) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(alias name: (_) @name) @method
(assignment left: (constant) @name) @constant
(call method: (identifier) @_call arguments: (_ (simple_symbol) @name)
  (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")) @field
