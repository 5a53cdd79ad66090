"""What a definition looks like in each language that has a grammar.

Each pattern captures a `@name`, perhaps an `@owner`, and the whole definition under its kind.
When two patterns capture the same name, the earlier one wins.
"""

from collections.abc import Callable

from msgspec import Struct

from readroom_sandbox.guest.symbols import simplify


class Grammar(Struct, frozen=True):
    """A tree-sitter language, and the query that finds its definitions."""

    module: str
    patterns: str
    entry: str = "language"
    max_depth: int = 24
    """How far down the syntax tree a definition may start."""
    simplify: Callable[[bytes], bytes] = bytes


_PYTHON = """
(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(type_alias_statement left: (_) @name) @type
(assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @variable
(assignment left: (attribute object: (identifier) @_self attribute: (_) @name)
  (#eq? @_self "self")) @attribute
"""

_ECMASCRIPT = """
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @method
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @method
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(function_expression name: (_) @name) @function
(program (_ (variable_declarator name: (identifier) @name) @variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @variable))
"""

_JAVASCRIPT = f"""{_ECMASCRIPT}
(field_definition property: (_) @name value: (arrow_function)) @method
(field_definition property: (_) @name) @field
"""

_TYPESCRIPT = f"""{_ECMASCRIPT}
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(enum_body [(property_identifier) @name @constant (enum_assignment name: (_) @name) @constant])
(internal_module name: (_) @name) @namespace
(function_signature name: (_) @name) @declaration
(method_signature name: (_) @name) @declaration
(abstract_method_signature name: (_) @name) @declaration
(public_field_definition name: (_) @name value: (arrow_function)) @method
(public_field_definition name: (_) @name) @field
(interface_body (property_signature name: (_) @name) @field)
(type_alias_declaration (object_type (property_signature name: (_) @name) @field))
"""

_GO = """
(function_declaration name: (_) @name) @function
(method_declaration receiver: (_ (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(method_elem name: (_) @name) @declaration
(field_declaration (field_identifier) @name) @field
(const_spec (identifier) @name) @constant
(var_spec (identifier) @name) @variable
"""

_RUST = """
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @declaration
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @union
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name) @constant
(trait_item name: (_) @name) @trait
(type_item name: (_) @name) @type
(impl_item type: (_) @name) @impl
(mod_item name: (_) @name) @namespace
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @constant
(field_declaration name: (_) @name) @field
"""

_JAVA = """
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
"""

_C = """
(function_definition declarator: (_) @name) @function
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @union
(enum_specifier name: (_) @name body: (_)) @enum
(enumerator name: (_) @name) @constant
(type_definition declarator: (_) @name) @type
(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name) @macro
(field_declaration declarator: (_) @name) @field
(declaration (storage_class_specifier "extern") declarator: (_) @name) @declaration
(declaration declarator: (_) @name) @variable
"""

_CPP = f"""{_C}
(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @namespace
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
"""

_C_SHARP = """
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @constant
(delegate_declaration name: (_) @name) @type
(namespace_declaration name: (_) @name) @namespace
(method_declaration name: (_) @name body: (_)) @method
(method_declaration name: (_) @name) @declaration
(constructor_declaration name: (_) @name) @method
(local_function_statement name: (_) @name) @function
(property_declaration name: (_) @name) @field
(field_declaration (_ (variable_declarator name: (_) @name))) @field
(event_field_declaration (_ (variable_declarator name: (_) @name))) @field
"""

_RUBY = """
(class name: (_) @name) @class
(module name: (_) @name) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(alias name: (_) @name) @method
(assignment left: (constant) @name) @constant
(call method: (identifier) @_call arguments: (_ (simple_symbol) @name)
  (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")) @field
"""

_PHP = """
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
"""

_KOTLIN = """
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
"""

_SWIFT = """
(class_declaration declaration_kind: "struct" name: (_) @name) @struct
(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: "extension" name: (_) @name) @extension
(class_declaration name: (_) @name) @class
(protocol_declaration name: (_) @name) @interface
(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @declaration
(init_declaration "init" @name) @method
(typealias_declaration name: (type_identifier) @name) @type
(enum_entry name: (simple_identifier) @name) @constant
(property_declaration name: (pattern (simple_identifier) @name)) @variable
"""

C = Grammar("tree_sitter_c", _C, max_depth=12, simplify=simplify.c)
CPP = Grammar("tree_sitter_cpp", _CPP, simplify=simplify.cpp)

GRAMMARS = {
    extension: grammar
    for extensions, grammar in {
        "py pyi pyw": Grammar("tree_sitter_python", _PYTHON, max_depth=10),
        "js jsx mjs cjs": Grammar("tree_sitter_javascript", _JAVASCRIPT),
        "ts mts cts": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
        "tsx": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
        "go": Grammar("tree_sitter_go", _GO, max_depth=8),
        "rs": Grammar("tree_sitter_rust", _RUST, simplify=simplify.rust),
        "java": Grammar("tree_sitter_java", _JAVA),
        "c h": C,
        "cc cpp cxx c++ hh hpp hxx h++ ipp inl tpp cu cuh": CPP,
        "cs": Grammar("tree_sitter_c_sharp", _C_SHARP),
        "rb rake gemspec": Grammar("tree_sitter_ruby", _RUBY),
        "php": Grammar("tree_sitter_php", _PHP, "language_php"),
        "kt kts": Grammar("tree_sitter_kotlin", _KOTLIN),
        "swift": Grammar("tree_sitter_swift", _SWIFT),
    }.items()
    for extension in extensions.split()
}
