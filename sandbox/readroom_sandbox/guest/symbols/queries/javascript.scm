(field_definition property: (_) @name value: (arrow_function)) @method
(field_definition property: (_) @name value: (_)? @value) @field

(class_heritage [(identifier) @base (member_expression) @base
  (call_expression arguments: (_ (identifier) @base))])
(formal_parameters (identifier) @name @local)
