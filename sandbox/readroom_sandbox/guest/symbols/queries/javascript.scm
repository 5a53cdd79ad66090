(field_definition property: (_) @name value: (arrow_function)) @method
(field_definition property: (_) @name value: (_)? @value) @field

(class_heritage (_) @base)
(formal_parameters (identifier) @name @local)
