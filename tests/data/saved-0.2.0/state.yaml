title: Which bank is it?
topics: 2
alpha: 0.5
beta: 0.1
count_from: 1
seed: 1
steps_done: 70
draw: sample
vocabulary: ["river", "bank", "water", "money", "loan"]
documents:
- "river bank water river"
- "money bank loan money"
- "bank water river"
- "loan bank money"
assignments:
- [2, 2, 2, 2]
- [1, 1, 1, 1]
- [2, 2, 2]
- [1, 2, 1]
# lda-trace chain=bc71406f1a6306f0 state=7382ad0fa9a18d21 steps=70 checksum=9637008a2a4c21cd
