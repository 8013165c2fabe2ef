"""Students and questions: predict answers, explain them by skill, and estimate mastery.

    python examples/students.py FOLDER [STUDENT]

FOLDER holds Tatsuoka's fraction subtraction test ("FrcSub", as packaged by Wu, Liu and others):
data.txt has a row of right (1) and wrong (0) answers for each student, q.txt says which skills
each question needs, and qnames.txt names the skills.
"""

import sys
from pathlib import Path

import numpy as np

import graphcf

folder, student = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3
names = (folder / "qnames.txt").read_text().strip().splitlines()[1:]
skills = [line.split("\t")[1].strip(",. ") for line in names]
graph = graphcf.RatingGraph.read(folder / "data.txt")
graph = graph.with_items(folder / "q.txt", id=False, columns=skills)

[(train, test)] = graphcf.split(graph, "random", share=0.2)
model, held_out = graphcf.Content().fit(train), test.to_frame()
question_means = train.to_frame().groupby("item")["rating"].mean()
for name, chances in {
    "By skills": model.predict_many(held_out).values,
    "By each question's mean": question_means[held_out["item"]].to_numpy(),
}.items():
    print(f"{name}: {np.mean((chances > 0.5) == held_out['rating']):.1%} of answers foreseen")

question, answer = next(iter(test.ratings_of(student).items()))
why = model.explain(student, question, task="rating")
print(
    f"\nStudent {student} gets question {question} right with a chance of {why.score:.0%}", end=""
)
print(f" (in fact: {'right' if answer else 'wrong'}).\n  {why.baseline:+.2f}  from averages")
by_skill = dict.fromkeys(skills, 0.0)
for path in (path for reason in why.reasons for path in reason.paths):
    _, _, (_, skill), _ = path  # student → question → skill → question
    by_skill[skill] += path.contribution
for skill, contribution in by_skill.items():
    if contribution:
        print(f"  {contribution:+.2f}  from answers that needed: {skill}")

print("\nMastery, as the mean of known and predicted answers to the questions that need a skill:")
answers = model.complete().loc[student]
for skill in skills:
    needing = [item for item, needs in graph.item_attributes.items() if needs[skill]]
    print(f"  {answers[needing].mean():4.0%}  {skill}")
