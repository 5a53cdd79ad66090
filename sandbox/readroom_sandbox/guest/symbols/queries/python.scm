(class_definition name: (_) @name) @class
(function_definition name: (_) @name return_type: (_)? @declared) @function
(type_alias_statement left: (_) @name right: (_) @declared) @type
(assignment left: (identifier) @name type: (_)? @declared right: (_)? @value) @variable
(assignment left: (pattern_list (identifier) @name)) @variable
(assignment left: (attribute object: (identifier) @_self attribute: (_) @name)
  type: (_)? @declared right: (_)? @value (#eq? @_self "self")) @attribute

(class_definition superclasses: (_ [(identifier) (attribute) (subscript)] @base))

(parameters (identifier) @name @local)
(lambda_parameters (identifier) @name @local)
(default_parameter name: (_) @name) @local
(typed_parameter (identifier) @name type: (_) @declared) @local
(typed_default_parameter name: (_) @name type: (_) @declared) @local
(list_splat_pattern (identifier) @name) @local
(dictionary_splat_pattern (identifier) @name) @local
(pattern_list (identifier) @name @local)
(tuple_pattern (identifier) @name @local)
(for_statement left: (identifier) @name right: (_) @items @local)
(for_in_clause left: (identifier) @name right: (_) @items) @local
(as_pattern . (_) @value alias: (_ (identifier) @name)) @local
(named_expression name: (_) @name value: (_) @value) @local
(global_statement (identifier) @name) @outer
(nonlocal_statement (identifier) @name) @outer

(import_from_statement module_name: (_) @from name: (dotted_name) @name) @import
(import_from_statement module_name: (_) @from
  name: (aliased_import name: (_) @original alias: (_) @name)) @import
(import_from_statement module_name: (_) @from (wildcard_import)) @wildcard
(import_statement name: (dotted_name . (identifier) @name @from)) @module_import
(import_statement name: (aliased_import name: (_) @from alias: (_) @name)) @module_import

[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension)
  (generator_expression)] @scope
(comment) @comment
(string_content) @string
