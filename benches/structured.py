"""How far the exact sum and the two proposals reach under migration, on one core."""

import time

import coalescent as co

MIGRATION = "x 1 1 x"
DRAWS = 10_000


def main() -> None:
    for each, theta in ((5, 1), (10, 1), (15, 1), (25, 1), (25, 5)):
        sample = co.simulate(f"{2 * each} -t {theta} -I 2 {each} {each} -ma {MIGRATION}", 1, random_seed=1)[0]
        start = time.process_time()
        try:
            co.likelihood(sample, theta, migration=MIGRATION, method="exact", num_threads=1)
            exact = f"{time.process_time() - start:.2g} s"
        except co.TooLargeError:
            exact = "refused"
        cells = [f"{each} + {each} sequences", f"{sample.num_sites} sites", f"exact {exact}"]
        for method in ("egt", "sd"):
            start = time.process_time()
            run = co.likelihood(
                sample, theta, migration=MIGRATION, method=method, draws=DRAWS, random_seed=1, num_threads=1
            )
            cells.append(f"{method} ESS {run.ess:.0f} in {time.process_time() - start:.2g} s")
        print(", ".join(cells), flush=True)


if __name__ == "__main__":
    main()
