# frozen_string_literal: true

# Starts the probes of truegreen. Every Ruby on the machine may run this file, so it keeps to old
# syntax. The probes are loaded now, before any tool starts to measure coverage.
begin
  is_supported = RUBY_ENGINE == 'ruby' && (RUBY_VERSION.split('.').map(&:to_i) <=> [2, 5]) == 1
  if is_supported && ENV['TRUEGREEN_PROBE_RUBYOPT']
    require_relative 'recorder'
    require_relative 'rspec_probe'
    require_relative 'minitest_probe'
    TruegreenProbe::Recorder.watch
    Object.send(:private_constant, :TruegreenProbe)
  end
rescue StandardError, ScriptError
  # The runner's console is read instead.
end
