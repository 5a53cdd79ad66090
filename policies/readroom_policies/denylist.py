"""Files that nobody may read, whatever the grants say. Patterns are in lower case."""

# Everything under these is denied, at any depth.
FOLDERS = (".git", ".hg", ".svn", ".ssh", ".gnupg", ".env", ".envs")

FILES = (
    # Environment files
    ".env.*", ".env-*", ".env_*", ".env~", "*.env", ".envrc", ".dev.vars",
    # Private keys and key stores
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key", "secring.*",
    "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
    "*.keytab",
    # Sign-in details kept by tools
    ".netrc", "_netrc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".npmrc", ".pypirc",
    ".dockercfg", ".docker/config.json", ".kube/config", "kubeconfig", "*.kubeconfig",
    ".aws/credentials", ".cargo/credentials*", ".gem/credentials", ".s3cfg", ".boto",
    ".vault-token", ".vault_pass*", "credentials.json", "client_secret*.json",
    "application_default_credentials.json",
    # Terraform's state holds every secret that it has handled
    "*.tfstate", "*.tfstate.*",
)  # fmt: skip

# Exceptions to FILES: templates, public halves of keys, and source code. They are still masked.
READABLE = (
    "*.example", "*.sample", "*.template", "*.dist", "example.env", "sample.env", "template.env",
    ".env-example", ".env-sample", ".env_example", ".env_sample", "*.pub",
    "id_*.c", "id_*.h", "id_*.go", "id_*.py", "id_*.rs",
)  # fmt: skip
