(import_statement (import_clause (identifier) @name) source: (_) @from) @default_import
(import_statement (import_clause (namespace_import (_) @name)) source: (_) @from) @module_import
(import_statement (import_clause (named_imports (import_specifier name: (_) @name !alias)))
  source: (_) @from) @import
(import_statement (import_clause (named_imports
  (import_specifier name: (_) @original alias: (_) @name))) source: (_) @from) @import
(export_statement (export_clause (export_specifier name: (_) @name !alias))
  source: (_) @from) @import
(export_statement (export_clause (export_specifier name: (_) @original alias: (_) @name))
  source: (_)? @from) @import
(export_statement (namespace_export (_) @name) source: (_) @from) @module_import
(export_statement "*" source: (_) @from) @wildcard
(export_statement "default" [(identifier) @original (_ name: (_) @original)]) @default_export
(export_statement "default" @name
  (call_expression arguments: (_ . (identifier) @value .)) (#match? @value "^[A-Z]")) @alias

(variable_declarator name: (identifier) @name
  value: (call_expression function: (identifier) @_require arguments: (_ (string) @from))
  (#eq? @_require "require")) @default_import
(variable_declarator name: (identifier) @name
  value: (member_expression
    object: (call_expression function: (identifier) @_require arguments: (_ (string) @from))
    property: (_) @original)
  (#eq? @_require "require")) @import
(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name)
  value: (call_expression function: (identifier) @_require arguments: (_ (string) @from))
  (#eq? @_require "require")) @import
(variable_declarator name: (object_pattern (pair_pattern key: (_) @original value: (identifier) @name))
  value: (_) @value) @import
(assignment_expression left: (member_expression) @_exports
  right: [(identifier) @original (_ name: (_) @original)]
  (#eq? @_exports "module.exports")) @default_export
(assignment_expression left: (member_expression) @_exports
  right: (object (pair key: (property_identifier) @name value: (identifier) @original) @import)
  (#eq? @_exports "module.exports"))
(assignment_expression left: (member_expression object: (_) @_exports property: (_) @name)
  right: (identifier) @original (#any-of? @_exports "exports" "module.exports")) @import

(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @method
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @method
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(function_expression name: (_) @name) @function
(program (_ (variable_declarator name: (identifier) @name) @variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @variable))

(assignment_expression left: (member_expression object: (this) property: (_) @name)
  right: (_) @value) @member
(variable_declarator name: (identifier) @name value: (_)? @value) @local
(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name)
  value: (_) @value) @unpacked
(shorthand_property_identifier_pattern) @name @unpacked
(pair_pattern value: (identifier) @name @local)
(array_pattern (identifier) @name @local)
(rest_pattern (identifier) @name @local)
(assignment_pattern left: (identifier) @name) @local
(arrow_function parameter: (_) @name @local)
(catch_clause parameter: (identifier) @name @local)
(for_in_statement left: (identifier) @name right: (_) @items @local)

[(statement_block) (arrow_function) (function_expression) (for_statement) (for_in_statement)
  (catch_clause)] @scope
(object) @record
(class !name) @record
(comment) @comment
[(string_fragment) (regex_pattern)] @string
