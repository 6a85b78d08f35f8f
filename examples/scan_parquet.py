"""Scans one column of a Parquet data set with Ray Data, and writes the rows out with their verdicts.

python examples/scan_parquet.py documents/ scanned/ --column text --workers 8
"""

import argparse

import pyarrow as pa
import ray

from promptsieve import Error, Scanner


class ScanColumn:
    """Ray builds one for each worker, and so one Scanner."""

    def __init__(self, column: str, hook: str) -> None:
        self.column, self.hook = column, hook
        # Ray gives each worker one core.
        self.scanner = Scanner(threads=1)

    def __call__(self, batch: pa.Table) -> pa.Table:
        results = self.scanner.scan_batch(batch[self.column].to_pylist(), self.hook, return_exceptions=True)
        verdicts = ["error" if isinstance(result, Error) else result.verdict.value for result in results]
        scores = [None if isinstance(result, Error) else result.score for result in results]
        errors = [str(result) if isinstance(result, Error) else None for result in results]
        return (
            batch.append_column("scan_verdict", pa.array(verdicts, pa.string()))
            .append_column("scan_score", pa.array(scores, pa.float32()))
            .append_column("scan_error", pa.array(errors, pa.string()))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a Parquet file or folder")
    parser.add_argument("destination", help="a folder")
    parser.add_argument("--column", default="text")
    parser.add_argument("--hook", default="context")
    parser.add_argument("--workers", type=int, default=1, help="the most that scan at once")
    args = parser.parse_args()

    # Joins the cluster at RAY_ADDRESS, or else starts a local one.
    ray.init()
    scanned = ray.data.read_parquet(args.source).map_batches(
        ScanColumn,
        fn_constructor_args=(args.column, args.hook),
        # A fixed size would wait for ever on a cluster with fewer cores.
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=args.workers),
        num_cpus=1,
        batch_size=256,
        batch_format="pyarrow",
    )
    scanned.write_parquet(args.destination)


if __name__ == "__main__":
    main()
