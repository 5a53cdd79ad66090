(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @namespace
(alias_declaration name: (_) @name type: (_) @declared) @type
(concept_definition name: (_) @name) @type

(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)

(parameter_declaration type: (_) @declared declarator: (_) @name) @local
(optional_parameter_declaration type: (_) @declared declarator: (_) @name) @local
(type_parameter_declaration (type_identifier) @name) @local
(optional_type_parameter_declaration name: (_) @name) @local
(for_range_loop type: (_) @declared declarator: (_) @name right: (_) @items @local)
(structured_binding_declarator (identifier) @name @local)
(init_declarator declarator: (_) @name value: (_) @value) @detail
; A test with a fixture is a method of it, once the macro is expanded.
(function_definition declarator: (function_declarator declarator: (identifier) @name
  parameters: (_ . (parameter_declaration type: (_) @owner)))
  (#any-of? @name "TEST_F" "TEST_P" "TYPED_TEST" "TEST_CASE_METHOD")) @detail

(using_declaration "namespace" (_) @from) @wildcard
(using_declaration (qualified_identifier) @from) @module_import
(namespace_alias_definition name: (_) @name "=" (_) @from) @module_import

[(compound_statement) (lambda_expression) (for_statement) (for_range_loop) (catch_clause)] @scope
