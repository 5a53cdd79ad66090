(function_item name: (_) @name return_type: (_)? @declared) @function
(function_signature_item name: (_) @name return_type: (_)? @declared) @declaration
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @union
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name) @constant
(trait_item name: (_) @name) @trait
(type_item name: (_) @name type: (_) @declared) @type
(impl_item type: (_) @name) @impl
(mod_item name: (_) @name) @namespace
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name type: (_) @declared) @constant
(static_item name: (_) @name type: (_) @declared) @constant
(field_declaration name: (_) @name type: (_) @declared) @field

(associated_type name: (_) @name) @member
(impl_item trait: (_) @base)
(attribute (identifier) @_derive (token_tree (identifier) @derived) (#eq? @_derive "derive"))
(trait_item bounds: (_ (_) @base))

(parameter pattern: (identifier) @name type: (_) @declared) @local
(closure_parameters (identifier) @name @local)
(type_parameter name: (_) @name bounds: (_ . (_) @declared)?) @local
(let_declaration pattern: (identifier) @name type: (_)? @declared value: (_)? @value) @local
(let_condition pattern: (tuple_struct_pattern type: (identifier) @_some (identifier) @name)
  value: (_) @value (#any-of? @_some "Some" "Ok")) @local
(for_expression pattern: (identifier) @name value: (_) @items @local)
(tuple_pattern (identifier) @name @local (#match? @name "^[a-z_]"))
(tuple_struct_pattern "(" (identifier) @name @local (#match? @name "^[a-z_]"))
(field_pattern name: (shorthand_field_identifier) @name) @unpacked

; A path in a list continues the paths around the list, which `import_bindings.py` adds.
(use_declaration argument: [(identifier) (scoped_identifier)] @from) @module_import
(use_list [(identifier) (scoped_identifier) (self)] @from @module_import)
(use_as_clause path: (_) @from alias: (_) @name) @module_import
(use_wildcard (_) @from) @wildcard

[(block) (closure_expression) (match_arm) (if_expression) (while_expression) (for_expression)] @scope
[(line_comment) (block_comment)] @comment
[(string_content) (char_literal)] @string
