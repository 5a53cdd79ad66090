; A block is named by its last label, and owned by the word before: `aws_s3_bucket.logs`.
(block . (identifier) @owner . (string_lit (template_literal) @name) . (block_start)
  (#match? @owner "^(variable|output)$")) @variable
(block . (identifier) @owner . (string_lit (template_literal) @name) . (block_start)
  (#eq? @owner "module")) @module
(block [(identifier) @owner (string_lit (template_literal) @owner)]
  . [(identifier) @name (string_lit (template_literal) @name)] . (block_start)
  (#not-match? @owner "^(dynamic|provisioner)$")) @object
(block . (identifier) @owner . (block_start) (body (attribute (identifier) @name) @variable)
  (#eq? @owner "locals"))
(config_file (body (block . (identifier) @name . (block_start)) @section))
(config_file (body (attribute (identifier) @name) @key))
