title: Topic models, worked by hand
topics: 3
alpha: [1/3, 2, 0.5]
beta: 1
count_from: 1
seed: 7
steps_done: 22
draw: sample
vocabulary: ["pig", "hamburger", "dog", "iron", "cat"]
documents:
- "dog cat cat pig"
- "hamburger dog hamburger"
- "iron iron pig iron"
assignments:
- [2, 2, 2, 2]
- [2, 3, 3]
- [2, 3, 2, 2]
