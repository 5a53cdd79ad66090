(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name (enum_class_body)) @enum
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @object
(function_declaration (user_type) @owner . "." name: (_) @name) @function
(function_declaration name: (_) @name (function_body)) @function
(function_declaration name: (_) @name) @declaration
(type_alias type: (_) @name "=" (_) @declared) @type
(enum_entry (identifier) @name) @constant
(property_declaration (variable_declaration (identifier) @name)) @variable
(class_parameter ["val" "var"] . (identifier) @name) @field

(delegation_specifier [(user_type) @base (_ (user_type) @base)])
(object_literal) @record

(for_statement (variable_declaration (identifier) @name) "in" . (_) @items @local)
(lambda_parameters (variable_declaration (identifier) @name) @local)
(multi_variable_declaration (variable_declaration (identifier) @name) @local)
(class_parameter (identifier) @name . ":" . (_) @declared) @local
(parameter (identifier) @name ":" . (_) @declared) @local
(catch_block (identifier) @name (user_type) @declared @local)
(type_parameter (identifier) @name (user_type)? @declared) @local
(variable_declaration (identifier) @name ":" . (_) @declared) @detail
(property_declaration (variable_declaration (identifier) @name) "=" . (_) @value) @detail
(function_declaration name: (_) @name ":" . (_) @declared) @detail
(function_declaration name: (_) @name (function_body "=" . (_) @value)) @detail

(package_header (qualified_identifier) @package)
(import (qualified_identifier) @from "*") @wildcard
(import (qualified_identifier) @from (identifier)? @name) @module_import

[(block) (lambda_literal) (anonymous_function) (for_statement) (catch_block) (secondary_constructor)
  (function_type)] @scope
[(line_comment) (block_comment)] @comment
[(string_content) (character_literal)] @string
