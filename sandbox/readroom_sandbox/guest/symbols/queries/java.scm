(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @constant
(method_declaration type: (_) @declared name: (_) @name body: (_)) @method
(method_declaration type: (_) @declared name: (_) @name) @declaration
(annotation_type_element_declaration type: (_) @declared name: (_) @name) @field
(constructor_declaration name: (_) @name) @method
(field_declaration type: (_) @declared (variable_declarator name: (_) @name)) @field
(constant_declaration type: (_) @declared (variable_declarator name: (_) @name)) @constant

(record_declaration parameters: (_ (formal_parameter type: (_) @declared name: (_) @name) @member))
(superclass (_) @base)
(super_interfaces (_ (_) @base))
(extends_interfaces (_ (_) @base))
(object_creation_expression type: (_) @base (class_body))
(object_creation_expression (class_body)) @record
(enum_constant body: (_) @record)

(formal_parameter type: (_) @declared name: (_) @name) @local
(spread_parameter (variable_declarator name: (_) @name)) @local
(catch_formal_parameter (catch_type) @declared name: (_) @name) @local
(local_variable_declaration type: (_) @declared
  (variable_declarator name: (_) @name value: (_)? @value) @local)
(resource type: (_) @declared name: (_) @name value: (_) @value) @local
(enhanced_for_statement type: (_) @declared name: (_) @name value: (_) @items @local)
(instanceof_expression right: (_) @declared name: (_) @name) @local
(lambda_expression parameters: [(identifier) @name @local (inferred_parameters (_) @name @local)])
(type_parameter (type_identifier) @name (type_bound . (_) @declared)?) @local

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration (scoped_identifier scope: (_) @from name: (_) @name) .) @import
(import_declaration (_) @from (asterisk)) @wildcard

[(block) (lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause)
  (try_with_resources_statement)] @scope
[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string
