(class_definition name: (_) @name) @class
(mixin_declaration (identifier) @name) @trait
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @constant
(extension_declaration name: (_) @name) @extension
(extension_type_declaration name: (_) @name) @type
(type_alias "typedef" . (type_identifier) @name . ["=" (type_parameters) (formal_parameter_list)])
  @type
(type_alias (type_identifier) @name . (formal_parameter_list)) @type
; No node holds both a signature and its body, so the kind captures each.
((function_signature name: (_) @name) @function . (function_body) @function)
((getter_signature name: (_) @name) @function . (function_body) @function)
((setter_signature name: (_) @name) @function . (function_body) @function)
((method_signature
  [(function_signature name: (_) @name) (getter_signature name: (_) @name)
   (setter_signature name: (_) @name) (operator_signature (binary_operator) @name)
   (constructor_signature (identifier) @name . (formal_parameter_list))
   (factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @method
  . (function_body) @method)
(declaration
  [(constructor_signature (identifier) @name . (formal_parameter_list))
   (constant_constructor_signature (identifier) @name . (formal_parameter_list))
   (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))])
  @method
(declaration
  [(function_signature name: (_) @name) (getter_signature name: (_) @name)
   (setter_signature name: (_) @name)]) @declaration
(static_final_declaration . (identifier) @name) @constant
(initialized_identifier_list (initialized_identifier . (identifier) @name) @variable)
