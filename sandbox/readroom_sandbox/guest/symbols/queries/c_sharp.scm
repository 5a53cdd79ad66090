(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @constant
(delegate_declaration name: (_) @name) @type
(namespace_declaration name: (_) @name) @namespace
(method_declaration returns: (_) @declared name: (_) @name body: (_)) @method
(method_declaration returns: (_) @declared name: (_) @name) @declaration
(constructor_declaration name: (_) @name) @method
(local_function_statement type: (_) @declared name: (_) @name) @function
(property_declaration type: (_) @declared name: (_) @name) @field
(field_declaration (_ type: (_) @declared (variable_declarator name: (_) @name))) @field
(event_field_declaration (_ (variable_declarator name: (_) @name))) @field

(record_declaration (parameter_list (parameter type: (_) @declared name: (_) @name) @member))
(base_list [(identifier) (qualified_name) (generic_name)] @base)
(primary_constructor_base_type type: (_) @base)

(parameter type: (_)? @declared name: (_) @name) @local
(parameter_list type: (_) @declared name: (_) @name @local)
(implicit_parameter) @name @local
(type_parameter name: (_) @name) @local
(variable_declaration type: (_) @declared (variable_declarator name: (_) @name) @local)
(variable_declarator name: (_) @name "=" (_) @value) @detail
(foreach_statement type: (_) @declared left: (identifier) @name right: (_) @items @local)
(declaration_pattern type: (_) @declared name: (_) @name) @local
(declaration_expression type: (_) @declared name: (_) @name) @local
(catch_declaration type: (_) @declared name: (_) @name) @local

(file_scoped_namespace_declaration name: (_) @package)
(using_directive name: (_) @name "=" (_) @from) @module_import
(using_directive !name (_) @from) @wildcard

[(block) (lambda_expression) (for_statement) (foreach_statement) (catch_clause) (using_statement)
  (operator_declaration) (conversion_operator_declaration) (indexer_declaration)] @scope
[(comment) (documentation_comment) (preproc_arg)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (character_literal)
  (string_content)] @string
