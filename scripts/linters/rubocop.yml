AllCops:
  TargetRubyVersion: 2.6
  NewCops: disable
  SuggestExtensions: false

Layout/LineLength:
  Max: 120

Lint/SuppressedException:
  AllowComments: true

# Sizes are left to review, as for the Rust code.
Metrics:
  Enabled: false

# The long names need a library, and a probe loads none.
Style/SpecialGlobalVars:
  EnforcedStyle: use_perl_names
