(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(type_alias_statement left: (_) @name) @type
(assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @variable
(assignment left: (attribute object: (identifier) @_self attribute: (_) @name)
  (#eq? @_self "self")) @attribute
