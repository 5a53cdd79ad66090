(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name value: (_) @declared) @type
(enum_declaration name: (_) @name) @enum
(enum_body [(property_identifier) @name @constant (enum_assignment name: (_) @name) @constant])
(internal_module name: (_) @name) @namespace
(function_signature name: (_) @name) @declaration
(method_signature name: (_) @name) @declaration
(abstract_method_signature name: (_) @name) @declaration
(public_field_definition name: (_) @name value: (arrow_function)) @method
(public_field_definition name: (_) @name type: (_)? @declared value: (_)? @value) @field
(interface_body (property_signature name: (_) @name) @field)
(type_alias_declaration (object_type (property_signature name: (_) @name) @field))

(property_signature name: (_) @name type: (_)? @declared) @member
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name
  type: (_)? @declared) @member
(required_parameter pattern: (identifier) @name type: (_)? @declared) @local
(optional_parameter pattern: (identifier) @name type: (_)? @declared) @local
(type_parameter name: (_) @name constraint: (_ (_) @declared)?) @local
(variable_declarator name: (identifier) @name type: (_) @declared) @detail
(variable_declarator name: (identifier) @name value: (_ return_type: (_) @declared)) @detail
(function_declaration name: (_) @name return_type: (_) @declared) @detail
(function_signature name: (_) @name return_type: (_) @declared) @detail
(method_definition name: (_) @name return_type: (_) @declared) @detail
(method_signature name: (_) @name return_type: (_) @declared) @detail
(abstract_method_signature name: (_) @name return_type: (_) @declared) @detail
(import_require_clause (identifier) @name source: (_) @from) @default_import
(export_statement "=" (identifier) @original) @default_export
(export_statement "default" (as_expression . (identifier) @original)) @default_export

(extends_clause value: [(identifier) @base (member_expression) @base
  (call_expression arguments: (_ (identifier) @base))])
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(object_type) @record
[(function_type) (call_signature) (construct_signature)] @scope
