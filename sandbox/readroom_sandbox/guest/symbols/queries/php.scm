(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(enum_case name: (_) @name) @constant
(function_definition name: (_) @name return_type: (_)? @declared) @function
(method_declaration name: (_) @name return_type: (_)? @declared body: (_)) @method
(method_declaration name: (_) @name return_type: (_)? @declared) @declaration
(const_declaration (const_element . (name) @name)) @constant
(property_declaration type: (_)? @declared (property_element name: (_ (name) @name))) @field
(property_promotion_parameter type: (_)? @declared name: (_ (name) @name)) @attribute

(assignment_expression left: (member_access_expression object: (_) @_this name: (name) @name)
  right: (_) @value (#eq? @_this "$this")) @member
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)
(anonymous_class) @record

(simple_parameter type: (_)? @declared name: (_) @name) @local
(property_promotion_parameter type: (_)? @declared name: (_) @name) @local
(catch_clause type: (_) @declared name: (_) @name @local)
(assignment_expression left: (variable_name) @name right: (_) @value) @local
(foreach_statement "as" . (variable_name) @name @local)
(pair (variable_name) @name @local)

(namespace_definition name: (_) @package)
(namespace_use_clause . [(name) (qualified_name)] @from alias: (_)? @name) @module_import

[(anonymous_function) (arrow_function)] @scope
[(comment) (text)] @comment
[(string_content) (nowdoc_string)] @string
