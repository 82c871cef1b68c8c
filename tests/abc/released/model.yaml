time_units: years
generation_time: 2
demes:
  - {name: root, epochs: [{start_size: 1000, end_time: {T}}]}
  - {name: A, ancestors: [root], epochs: [{start_size: 300, end_size: {N}}]}
  - {name: B, ancestors: [root], epochs: [{start_size: 500}]}
migrations:
  - {source: A, dest: B, rate: 0.001}
pulses:
  - {sources: [B], dest: A, time: {T / 10}, proportions: [0.3]}
