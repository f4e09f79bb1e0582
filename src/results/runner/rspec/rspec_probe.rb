# frozen_string_literal: true

module TruegreenProbe
  # The probe for RSpec. It overhears what the reporter tells the formatters.
  module Rspec
    # Runs before any file of examples is loaded.
    module Runner
      def configure(*)
        Recorder.guard { Recorder.hide }
        super
      end
    end

    # The examples run between its calls, so it is in no backtrace.
    module Reporter
      def notify(event, notification)
        Recorder.guard { Rspec.take(self, event, notification) }
        super
      end
    end

    Recorder.await('RSpec::Core::Runner') { |runner| runner.prepend(Runner) }
    Recorder.await('RSpec::Core::Reporter') { |reporter| reporter.prepend(Reporter) }

    @handled_error = nil

    class << self
      def take(reporter, event, notification)
        start if event == :start && Recorder.start('rspec', reporter)
        return unless Recorder.follows?(reporter)

        case event
        when :example_started then Recorder.add('running', title(notification.example))
        when :example_passed, :example_failed, :example_pending then record(notification.example)
        when :close then return finish
        else return
        end
        Recorder.flush
      end

      private

      def start
        @handled_error = $!
        configuration = ::RSpec.configuration
        Recorder.add('dry-run', {}) if configuration.dry_run?
        configuration.loaded_spec_files.each { |file| Recorder.add('loaded', file) }
        ::RSpec.world.example_groups.flat_map(&:descendants).each do |group|
          (group.examples - group.filtered_examples).each { |example| leave_out(example, configuration) }
        end
      end

      def leave_out(example, configuration)
        has_focus = configuration.inclusion_filter.rules.key?(:focus)
        by = has_focus && !configuration.exclusion_filter.include_example?(example) ? 'only' : 'filter'
        Recorder.add('left-out', describe(example).merge(by: by))
      end

      def describe(example)
        metadata = example.metadata
        file = Recorder.full_path(metadata[:rerun_file_path] || metadata[:file_path])
        # A shared example is written in another file.
        line = metadata[:line_number] if Recorder.full_path(metadata[:file_path]) == file
        suites = example.example_group.parent_groups.reverse.map(&:description)
        { file: file, suites: suites, name: metadata[:description].to_s, line: line }
      end

      def record(example)
        test = describe(example)
        status, detail = outcome(example.execution_result)
        Recorder.add('result', test.merge(title: title(example), status: status, detail: detail))
      end

      # The console's reader joins a class and its `#method` by the same rule.
      def title(example)
        example.metadata[:full_description].scrub.strip.gsub(/(?<!\w)([A-Z]\w*) (?=[#.]|::)/, '\1')
      end

      def outcome(result)
        case result.status
        when :passed then ['passed', nil]
        when :pending then [result.pending_exception ? 'xfailed' : 'skipped', result.pending_message]
        else ['failed', explain(result.exception)]
        end
      end

      def explain(error)
        message = error.message.to_s.scrub.lines.map(&:strip).reject(&:empty?).first(2).join(' ')
        error.class.name.to_s.start_with?('RSpec::') ? message : "#{error.class.name}: #{message}"
      end

      # After `exit` in an example, RSpec sums up the others as if they were all.
      def finish
        world = ::RSpec.world
        if world.respond_to?(:non_example_failure) && world.non_example_failure
          Recorder.add('failure', 'an error outside of examples')
        elsif world.wants_to_quit || !$!.equal?(@handled_error)
          Recorder.add('cut-short', {})
        end
        Recorder.finish
      end
    end
  end
end
