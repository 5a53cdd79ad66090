(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @constant
(method_declaration name: (_) @name body: (_)) @method
(method_declaration name: (_) @name) @declaration
(annotation_type_element_declaration name: (_) @name) @field
(constructor_declaration name: (_) @name) @method
(field_declaration (variable_declarator name: (_) @name)) @field
(constant_declaration (variable_declarator name: (_) @name)) @constant
