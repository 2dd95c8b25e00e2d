/** How compared runs are told apart, besides their colours. */
export const SERIES = [
  { letter: 'A', dash: [] },
  { letter: 'B', dash: [8, 4] },
  { letter: 'C', dash: [2, 3] },
  { letter: 'D', dash: [10, 3, 2, 3] },
  { letter: 'E', dash: [16, 4] },
  { letter: 'F', dash: [4, 4] },
];
