(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @object
(package_object name: (_) @name) @object
(trait_definition name: (_) @name) @trait
(enum_definition name: (_) @name) @enum
(simple_enum_case name: (_) @name) @constant
(full_enum_case name: (_) @name) @class
(type_definition name: (_) @name) @type
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @declaration
(given_definition name: (_) @name) @object
(class_definition "case" (class_parameters (class_parameter name: (_) @name) @field))
(class_parameter ["val" "var"] name: (_) @name) @field
(template_body [(val_definition pattern: (identifier) @name) (val_declaration name: (_) @name)
  (var_definition pattern: (identifier) @name) (var_declaration name: (_) @name)] @variable)
(compilation_unit
  [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)]
  @variable)
