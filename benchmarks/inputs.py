"""The inputs of the benchmarks. Each is written once into the work folder."""

import csv
import json
import random
import re
import shutil
import subprocess
import sys
from itertools import islice

MILLION = 1_000_000
HEADER = ["user_id", "ground_truth", "prediction", "reason"]
NAME_FORMS = ["Museum {}", "Tower {}, East", "St Mark's {}", "Caffè {}", "Hall [{}]"]
MESSY_FORMS = [
    lambda ids: str([str(place) for place in ids]),
    lambda ids: str([float(place) for place in ids]),
    lambda ids: str([ids]),
    lambda ids: str([*ids, None, {"name": "x"}]),
    lambda ids: "[" + " ".join(map(str, ids)) + "]",
    lambda ids: "[" + ", ".join(f"np.int64({place})" for place in ids) + "]",
]
MESSY_NAME_FORMS = [
    str,
    json.dumps,
    lambda names: [names],
    lambda names: [*names, None],
    lambda names: [*names, None, {"name": "x"}],
]


def ids_in(prediction):
    return [int(place) for place in re.findall(r"(?<![-.\d])\d+", prediction)]


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def write_rows(path, rows, header=HEADER):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def name_of(place):
    return NAME_FORMS[place % len(NAME_FORMS)].format(place)


def named(row, rng):
    return [row[0], name_of(int(row[1])), str(list(map(name_of, ids_in(row[2])))), row[3]]


def named_and_messy(record, rng):
    names = list(map(name_of, record["prediction"]))
    if rng.random() < 0.05 and names:
        names = rng.choice(MESSY_NAME_FORMS)(names)
    return record | {"ground_truth": name_of(record["ground_truth"]), "prediction": names}


def messy(row, rng):
    if rng.random() < 0.05 and (ids := ids_in(row[2])):
        return [*row[:2], rng.choice(MESSY_FORMS)(ids), row[3]]
    return row


def rival(row, rng):
    ids = ids_in(row[2])
    return [*row[:2], str(ids[1:] + ids[:1]), row[3]] if rng.random() < 0.3 else row


class Inputs:
    def __init__(self, reference, work):
        self.reference, self._work = reference, work
        self.results = reference / "data" / "llm-mob" / "results"
        self.real = self.results / "fsq" / "top10_wot"

    def made(self, name, make):
        folder = self._work / name
        if not folder.exists():
            print(f"writing {folder}", file=sys.stderr)
            partial = self._work / f".{name}"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            make(partial)
            partial.rename(folder)
        return folder

    def large(self, millions=1):
        script = self.reference / "bench" / "make_large_run.py"
        sizes = [str(millions * MILLION), str(millions * 2000)]
        return self.made(
            f"{millions}M",
            lambda out: subprocess.run([sys.executable, script, out, *sizes], check=True),
        )

    def _files(self):
        return sorted(self.large().iterdir(), key=lambda path: int(path.stem))

    def rows(self):
        return (row for path in self._files() for row in rows_of(path))

    def changed(self, change):
        """The million rows, each passed through `change`."""

        def make(out):
            rng = random.Random(0)
            for path in self._files():
                write_rows(out / path.name, (change(row, rng) for row in rows_of(path)))

        return self.made(change.__name__, make)

    def single_file(self):
        return self.made("single", lambda out: write_rows(out / "all.csv", self.rows()))

    def _records(self):
        for user, truth, prediction, reason in self.rows():
            yield dict(
                zip(HEADER, [int(user), int(truth), ids_in(prediction), reason], strict=True)
            )

    def json_lines(self, *, is_messy=False):
        def make(out):
            rng = random.Random(0)
            records = (named_and_messy(r, rng) if is_messy else r for r in self._records())
            with (out / "all.jsonl").open("w") as file:
                file.writelines(json.dumps(record) + "\n" for record in records)

        return self.made("jsonl_messy" if is_messy else "jsonl", make)

    def parquet(self):
        # In a process of its own, whose memory the measured ones do not inherit.
        code = "import sys, pyarrow.json as j, pyarrow.parquet as p\n"
        code += "p.write_table(j.read_json(sys.argv[1]), sys.argv[2])"
        source = self.json_lines() / "all.jsonl"
        return self.made(
            "parquet",
            lambda out: subprocess.run(
                [sys.executable, "-c", code, source, out / "all.parquet"], check=True
            ),
        )

    def json_files(self, count=50_000):
        def make(out):
            for number, record in enumerate(islice(self._records(), count)):
                answer = {key: record[key] for key in ("prediction", "reason")}
                sample = {
                    "input": record["reason"] * 6,
                    "output": answer,
                    "true": record["ground_truth"],
                }
                name = f"model_prompt_{record['user_id']}_{number}_True.json"
                (out / name).write_text(json.dumps(sample | answer))

        return self.made("json", make)

    def many_runs(self, count=200):
        def make(out):
            for number in range(count):
                (out / f"run{number}").mkdir()
                for path in (self.results / "geolife" / "top10").iterdir():
                    (out / f"run{number}" / path.name).symlink_to(path.resolve())

        return self.made("many", make)
