name: libkmd
description: Gives an x86-64 or arm64 Linux runner with no GPU an emulated AMD one, for unmodified ROCm software.
branding:
  icon: cpu
  color: red

inputs:
  profile:
    description: A built-in profile's name, or the path of a profile or of a rocjitsu config.
    default: mi300x
  gpus:
    description: The number of cards. By default, as many as the profile has.
    default: ""
  arithmetic:
    description: With exact, matrix and dot products give the card's own bits. By default, fast.
    default: ""
  kernels:
    description: With skip, kernels do not run, and with sample only enough to be timed. By default, run.
    default: ""
  clock:
    description: With model, GPU times are estimates for the profile's card. By default, host.
    default: ""
  counters:
    description: A JSON file that later steps add their kernels' counts to.
    default: ""
  timeline:
    description: A trace file, for Perfetto, that later steps add their dispatches and copies to.
    default: ""
  coverage:
    description: An lcov file that later steps add the coverage of their device code to.
    default: ""
  check:
    description: The checks to run on kernels, joined by commas, or all. By default, none.
    default: ""
  check-kernels:
    description: Patterns, joined by commas. Only the kernels whose names hold one are checked.
    default: ""
  check-status:
    description: The status of a process that has findings and would have ended with 0. By default, 66.
    default: ""
  suppressions:
    description: Files of findings to leave out, joined by colons.
    default: ""
  report:
    description: A SARIF file that later steps add their findings to.
    default: ""
  shuffle:
    description: A seed. Waves then run in a random order, and new memory holds garbage.
    default: ""
  watchdog:
    description: The seconds after which a kernel is ended.
    default: ""
  preload:
    description: With true, every later step sees the GPU. Otherwise, commands under `kmd run` do.
    default: "false"

outputs:
  library:
    description: The path of libkmd.so.
    value: ${{ steps.install.outputs.library }}
  prefix:
    description: The directory that holds bin/kmd and lib/libkmd.so.
    value: ${{ steps.install.outputs.prefix }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_GPUS: ${{ inputs.gpus }}
        INPUT_ARITHMETIC: ${{ inputs.arithmetic }}
        INPUT_KERNELS: ${{ inputs.kernels }}
        INPUT_CLOCK: ${{ inputs.clock }}
        INPUT_COUNTERS: ${{ inputs.counters }}
        INPUT_TIMELINE: ${{ inputs.timeline }}
        INPUT_COVERAGE: ${{ inputs.coverage }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_CHECK_KERNELS: ${{ inputs.check-kernels }}
        INPUT_CHECK_STATUS: ${{ inputs.check-status }}
        INPUT_SUPPRESSIONS: ${{ inputs.suppressions }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_SHUFFLE: ${{ inputs.shuffle }}
        INPUT_WATCHDOG: ${{ inputs.watchdog }}
        INPUT_PRELOAD: ${{ inputs.preload }}
      run: '"$GITHUB_ACTION_PATH/tools/action"'
