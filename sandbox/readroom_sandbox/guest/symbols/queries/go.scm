(function_declaration name: (_) @name result: (_)? @declared) @function
(method_declaration receiver: (_ (parameter_declaration type: (_) @owner)) name: (_) @name
  result: (_)? @declared) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name type: (_) @declared) @type
(type_alias name: (_) @name type: (_) @declared) @type
(method_elem name: (_) @name result: (_)? @declared) @declaration
(field_declaration (field_identifier) @name type: (_) @declared) @field
(const_spec (identifier) @name type: (_)? @declared) @constant
(var_spec (identifier) @name type: (_)? @declared) @variable

(field_declaration !name type: (_) @base)
(interface_type (type_elem (_) @base))

(parameter_declaration (identifier) @name type: (_) @declared) @local
(variadic_parameter_declaration name: (_) @name type: (_) @items) @local
(type_parameter_declaration (identifier) @name type: (_) @declared) @local
(short_var_declaration left: (_ (identifier) @name)) @local
(short_var_declaration left: (_ . (identifier) @name) right: (_ . (_) @value)) @detail
(var_spec . (identifier) @name value: (_ . (_) @value)) @detail
(range_clause left: (_ (identifier) @name)) @local
(range_clause left: (_ (_) (identifier) @name) right: (_) @items) @detail
(type_switch_statement alias: (_ (identifier) @name) value: (_) @local)

(package_clause (_) @package)
(import_spec name: (package_identifier)? @name path: (_) @from) @module_import
(import_spec name: (dot) path: (_) @from) @wildcard

[(block) (func_literal) (function_type) (if_statement) (for_statement) (expression_case) (type_case)
  (expression_switch_statement) (type_switch_statement) (communication_case)] @scope
[(struct_type) (interface_type)] @record
(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
