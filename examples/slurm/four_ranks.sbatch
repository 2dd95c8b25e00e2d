#!/bin/bash
#SBATCH --job-name=four-ranks
#SBATCH --ntasks=4
#SBATCH --time=10

# Submit it from this folder:  sbatch four_ranks.sbatch [seconds]
# Follow it from a laptop:     warpwatch watch --host <login node>
#
# The logs go to your home folder, which the nodes share. For another, export WARPWATCH_DIR.
export PYTHONPATH="$SLURM_SUBMIT_DIR/../../sdk/python"  # not needed once the SDK is installed
srun python3 uneven_ranks.py "${1:-60}"
