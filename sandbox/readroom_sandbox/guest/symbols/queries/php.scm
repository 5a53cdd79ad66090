(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(enum_case name: (_) @name) @constant
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name body: (_)) @method
(method_declaration name: (_) @name) @declaration
(const_declaration (const_element . (name) @name)) @constant
(property_declaration (property_element name: (_ (name) @name))) @field
(property_promotion_parameter name: (_ (name) @name)) @attribute
