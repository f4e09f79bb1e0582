# frozen_string_literal: true

module TruegreenProbe
  # The probe for Minitest. It overhears the reporter that holds all others.
  module Minitest
    # Most files of tests call this before they do anything else.
    module Autorun
      def autorun
        Recorder.guard { Recorder.hide }
        super
      end
    end

    # The tests run between its calls, so it is in no backtrace.
    module Reporter
      def start
        Recorder.guard { Minitest.start if Recorder.start('minitest', self) }
        super
      end

      def prerecord(suite, name)
        Recorder.guard { Minitest.starting(suite, name) if Recorder.follows?(self) }
        super
      end

      def record(result)
        Recorder.guard { Minitest.record(result) if Recorder.follows?(self) }
        super
      end

      def report
        Recorder.guard { Minitest.finish if Recorder.follows?(self) }
        super
      end
    end

    Recorder.await('Minitest::CompositeReporter') do |reporter|
      reporter.prepend(Reporter)
      ::Minitest.singleton_class.prepend(Autorun)
    end

    @unreported = {}
    @running = {}

    class << self
      # Not by `runnable_methods`, which draws random numbers.
      def start
        @running = {}
        @unreported = {}
        ::Minitest::Runnable.runnables.each do |suite|
          suite.public_instance_methods.grep(/\Atest_/).each do |name|
            @unreported["#{suite.name}##{name}"] = describe(suite.name, name, suite.instance_method(name))
          end
        end
        @unreported.values.map { |test| test[:file] }.compact.uniq.each { |file| Recorder.add('loaded', file) }
      end

      def starting(suite, name)
        @running["#{suite.name}##{name}"] = true
        Recorder.add('running', "#{suite.name}##{without_counter(name)}")
        Recorder.flush
      end

      def record(result)
        key = "#{result.klass}##{result.name}"
        @running.delete(key)
        test = @unreported.delete(key) || describe(result.klass, result.name, result)
        detail = result.failure&.message&.lines&.first&.chomp
        Recorder.add('result', test.merge(status: status(result), detail: detail))
      end

      # A plugin may choose tests too, so whatever did not run counts as filtered.
      def finish
        if @running.empty?
          @unreported.each_value { |test| Recorder.add('left-out', test.merge(by: 'filter')) }
        else
          Recorder.add('cut-short', {})
        end
        Recorder.finish
      end

      private

      def describe(suite, method, definition)
        file, line = definition.source_location
        name = without_counter(method)
        place = line&.positive? ? { file: Recorder.full_path(file), line: line } : {}
        place.merge(title: "#{suite}##{name}", suites: suite.to_s.split('::'), name: name)
      end

      # A spec numbers its examples, so one more would rename all that follow.
      def without_counter(name)
        name.to_s.sub(/\Atest_\d{4,}_/, '')
      end

      def status(result)
        return 'skipped' if result.skipped?
        return 'passed' if result.passed?

        result.failure.is_a?(::Minitest::UnexpectedError) ? 'errored' : 'failed'
      end
    end
  end
end
