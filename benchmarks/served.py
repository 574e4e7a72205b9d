"""How many of a local run's facts the default model gives behind a server: python -m benchmarks.served TASK URL

It needs a server that is set up as docs/models.md says for llama.cpp, and takes as long as that server does.
"""

from argparse import ArgumentParser
from dataclasses import replace

import vlp_asp
from benchmarks.common import header, row
from vlp_asp import PerceptionSettings, Solution
from vlp_asp.scenes import believed

IMAGES_A_SIDE = 6


def facts(solution: Solution) -> set[tuple[str, ...]]:
    """Each likely object and action of each image, and each of its likely properties and participants."""
    found = set()
    for prediction in solution.support_predictions:
        scene = prediction.example.scene
        for head, *tags in believed((*scene.objects, *scene.actions)):
            found |= {(prediction.image, head), *((prediction.image, head, tag) for tag in tags)}
    return found


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("server")
    arguments = parser.parse_args()
    task = vlp_asp.load_task(arguments.task)
    sides = [[example for example in task.support if example.label == label] for label in (True, False)]
    task = replace(task, support=tuple(example for side in sides for example in side[:IMAGES_A_SIDE]), query=())

    header("Run", "Facts", "Share of the local facts", "Among the words of both", "Requests", "Rule")
    local = None
    for server in (None, arguments.server):
        settings = PerceptionSettings(strategy="probing", server=server, batch_size=1)
        solution = vlp_asp.solve(task, grammar="bongard-hoi", model=settings, analyse=False)
        own = facts(solution)
        local = local or own
        words = {word for role in solution.rule.vocabulary for word in role}
        possible = {fact for fact in local if words.issuperset(fact[1:])}
        shares = (len(own & local) / len(local), len(own & possible) / len(possible))
        requests = solution.rule.perceiver.usage()["requests"]
        row(server or "local", len(own), *shares, requests, solution.english)


if __name__ == "__main__":
    main()
