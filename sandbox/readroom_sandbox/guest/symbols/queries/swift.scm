(class_declaration declaration_kind: "struct" name: (_) @name) @struct
(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: "extension" name: (_) @name) @extension
(class_declaration name: (_) @name) @class
(protocol_declaration name: (_) @name) @interface
(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @declaration
(init_declaration "init" @name) @method
(typealias_declaration name: (type_identifier) @name "=" . (_) @declared) @type
(enum_entry name: (simple_identifier) @name) @constant
(property_declaration name: (pattern (simple_identifier) @name)) @variable

(protocol_property_declaration (pattern (simple_identifier) @name) (type_annotation) @declared) @member
(inheritance_specifier inherits_from: (_) @base)

(parameter (simple_identifier) @name . ":" (_) @declared .) @local
(lambda_parameter name: (simple_identifier) @name) @local
(type_parameter . (type_identifier) @name (user_type)? @declared) @local
(for_statement item: (pattern (simple_identifier) @name) collection: (_) @items @local)
(if_statement bound_identifier: (_) @name . "=" . (_) @value @local)
(guard_statement bound_identifier: (_) @name . "=" . (_) @value @local)
(property_declaration name: (pattern (simple_identifier) @name) (type_annotation) @declared) @detail
(property_declaration name: (pattern (simple_identifier) @name) value: (_) @value) @detail
(function_declaration name: (simple_identifier) @name "->" . (_) @declared) @detail
(protocol_function_declaration name: (simple_identifier) @name "->" . (_) @declared) @detail

[(statements) (lambda_literal) (if_statement) (for_statement) (subscript_declaration)] @scope
[(comment) (multiline_comment)] @comment
[(line_str_text) (multi_line_str_text) (raw_str_part) (raw_str_end_part)] @string
