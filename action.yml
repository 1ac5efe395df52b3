name: libkmd
description: Gives a Linux runner with no GPU an emulated AMD one, for unmodified ROCm software.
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
        INPUT_PRELOAD: ${{ inputs.preload }}
      run: '"$GITHUB_ACTION_PATH/tools/action"'
