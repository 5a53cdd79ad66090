(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name (enum_class_body)) @enum
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @object
(function_declaration name: (_) @name (function_body)) @function
(function_declaration name: (_) @name) @declaration
(type_alias type: (_) @name) @type
(enum_entry (identifier) @name) @constant
(property_declaration (variable_declaration (identifier) @name)) @variable
(class_parameter ["val" "var"] . (identifier) @name) @field
