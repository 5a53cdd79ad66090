; A declarator stands for the name inside it. Comments, strings and C's local variables are
; found in the text, since C's function bodies are not parsed.
(function_definition type: (_)? @declared declarator: (_) @name) @function
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @union
(enum_specifier name: (_) @name body: (_)) @enum
(enumerator name: (_) @name) @constant
(type_definition type: (_) @declared declarator: (_) @name) @type
(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name) @macro
(field_declaration type: (_)? @declared declarator: (_) @name) @field
(declaration (storage_class_specifier "extern") declarator: (_) @name) @declaration
(declaration type: (_)? @declared declarator: (_) @name) @variable

[(struct_specifier !name) (union_specifier !name)] @record
(preproc_include path: (_) @include)
