# frozen_string_literal: true

module TruegreenProbe
  # Writes the records of a probe, and takes the probes out of what tests can see. It requires no
  # library, since that would activate a gem before Bundler has chosen its version.
  module Recorder
    FOLDER = 'TRUEGREEN_PROBE'
    SEPARATORS = { 'PYTHONPATH' => ':', 'NODE_OPTIONS' => ' ', 'RUBYOPT' => ' ' }.freeze
    BUNDLER_UNSET = 'BUNDLER_ENVIRONMENT_PRESERVER_INTENTIONALLY_NIL'
    LONGEST_TEXT = 4096

    # Bound early, because tests replace them.
    OPEN = IO.method(:sysopen)
    WRAP = IO.method(:new)
    CHMOD = File.method(:chmod)
    UNLINK = File.method(:unlink)
    EXPAND = File.method(:expand_path)
    PID = Process.method(:pid)
    CLOCK = Process.method(:clock_gettime)
    NAME = Module.instance_method(:name)
    APPEND = File::WRONLY | File::APPEND
    CREATE = File::WRONLY | File::CREAT | File::EXCL

    @awaited = {}
    @unwritten = []
    @folder = @session = @process = @followed = @trace = nil

    class << self
      # Calls the block with the class or module of this name, once that is defined.
      def await(name, &block)
        @awaited[name] = block
      end

      def watch
        @trace = TracePoint.new(:end) do |point|
          guard { @awaited.delete(NAME.bind(point.self).call)&.call(point.self) }
        end
        @trace&.enable
      end

      # Gives the environment back as it would be without truegreen.
      def hide
        @folder = ENV.fetch(FOLDER, @folder)
        restore(ENV)
        # What `Bundler.with_original_env` hands to a test's own commands.
        restore(Object.const_get('Bundler::ORIGINAL_ENV')) if Object.const_defined?('Bundler::ORIGINAL_ENV')
      end

      # Says whether this run is recorded. One that starts during another belongs to a test.
      def start(runner, reporter)
        return false if @followed

        @followed = reporter
        @trace&.disable
        hide
        open_session(runner) if @folder
        true
      end

      def follows?(reporter)
        @followed.equal?(reporter) && @process == PID.call
      end

      def add(kind, content)
        @unwritten << "{\"#{kind}\":#{json(content)}}\n" if @session
      end

      # No descriptor stays open, for a test to find or to close.
      def flush
        return unless @session

        data = @unwritten.shift(@unwritten.size).join
        file = WRAP.call(OPEN.call(@session, APPEND), 'ab')
        raise IOError, 'the disk is full' if file.syswrite(data) < data.bytesize
      ensure
        file&.close
      end

      def finish
        add('end', {})
        flush
      ensure
        @session = @followed = nil
      end

      # No fault of a probe reaches the runner. After one the records would be wrong, so they go.
      def guard
        yield
      rescue StandardError, ScriptError
        withdraw
      end

      def full_path(path)
        path && EXPAND.call(path)
      end

      private

      def withdraw
        UNLINK.call(@session) if @session && @process == PID.call
      rescue SystemCallError
        # It is gone already.
      ensure
        @session = nil
      end

      def restore(variables)
        SEPARATORS.each do |name, separator|
          added = variables["#{FOLDER}_#{name}"]
          next unless added

          remove(variables, name, added, separator, nil)
          remove(variables, "BUNDLER_ORIG_#{name}", added, separator, BUNDLER_UNSET)
        end
        variables.keys.grep(/\A#{FOLDER}/).each { |name| variables.delete(name) }
      end

      def remove(variables, name, added, separator, unset)
        value = variables[name]
        return unless value&.include?(added)

        if added.end_with?(separator)
          variables[name] = value.sub(added, '')
        elsif value != added
          variables[name] = value.chomp(" #{added}").sub(added, '')
        else
          unset ? variables[name] = unset : variables.delete(name)
        end
      end

      def open_session(runner)
        @process = PID.call
        path = "#{@folder}/#{CLOCK.call(Process::CLOCK_REALTIME, :nanosecond)}-#{@process}"
        WRAP.call(OPEN.call(path, CREATE, 0o600), 'ab').close
        # A test may change the user. No other can find the folder.
        CHMOD.call(0o622, path)
        @session = path
        status = $stdout.stat if $stdout.respond_to?(:stat)
        add('start', { runner: runner, output: status && { mode: status.mode, inode: status.ino } })
        flush
      end

      def json(value)
        case value
        when Hash then "{#{value.compact.map { |key, part| "\"#{key}\":#{json(part)}" }.join(',')}}"
        when Array then "[#{value.map { |part| json(part) }.join(',')}]"
        when Integer then value.to_s
        else "\"#{text(value).gsub(/["\\\x00-\x1f]/) { |mark| format('\u%04x', mark.ord) }}\""
        end
      end

      def text(value)
        value.to_s.dup.force_encoding('UTF-8').scrub[0, LONGEST_TEXT].to_s
      end
    end
  end
end
