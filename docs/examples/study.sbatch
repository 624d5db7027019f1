#!/bin/bash
#SBATCH --job-name=mle-study
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00
#
# Runs one shard of a study as one task of a job array, or merges the shards:
#
#   job=$(sbatch --parsable --array=1-20 study.sbatch STUDY.toml 20)
#   sbatch --dependency=afterok:$job study.sbatch STUDY.toml 20
#
# The shards go in STUDY-shards/, and the merged table in STUDY.txt. The number of shards is an
# argument so that some can be run again alone, as with --array=3,7-9.
set -euo pipefail

study=${1:?give the study file} shards=${2:?give the number of shards}
folder=${study%.toml}-shards

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    mkdir -p "$folder"
    mle study "$study" --threads "${SLURM_CPUS_PER_TASK:-1}" \
        --shard "$SLURM_ARRAY_TASK_ID/$shards" --save "$folder/$SLURM_ARRAY_TASK_ID-of-$shards.shard"
else
    # Held first, so that a refusal leaves an earlier table as it was.
    table=$(mle study "$study" --merge "$folder"/*-of-"$shards".shard)
    printf '%s\n' "$table" > "${study%.toml}.txt"
fi
