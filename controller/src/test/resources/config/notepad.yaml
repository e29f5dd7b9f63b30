mode: observe
grace: 5m
retention: 0
disk-pressure: 85
delete-threads: 4
node-condition: true
node-name: nœud-1
state-dir: /var/lib/sand sweep
listen: 127.0.0.1:9847