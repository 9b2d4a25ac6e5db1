# A ledger in format 1. Never edit it: later versions must open it as it is.
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-0-400"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "2"
  ranges: "{\"number\":0,\"block\":\"10.100.0.0/16\",\"pageLength\":18}"
  records: |-
    {"value":"10.100.0.0/24","pool":"default","key":"root:acme/web/nodes","time":"2027-01-02T10:00:00Z","id":"bb1ad57319b89cd8","seal":5}
    {"value":"10.100.1.0/24","pool":"default","key":"root:acme/web/\"pods\" é","time":"2027-01-02T10:00:00Z","id":"68fb0e6f684df992","workspace":"acme","name":"pods","uid":"7cb4a2bb-3536-39e5-89be-fcb6dca46e52"}
    {"value":"10.100.2.0/24","pool":"default","key":"root:acme//old","time":"2027-01-02T10:00:00Z","id":"190e5722719b812","workspace":"acme","name":"old","uid":"149603e6-c035-3636-aa8d-a23f624db945","freedAt":"2027-01-02T10:00:00Z"}
  seals: ""
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-0-402"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "1"
  ranges: "{\"number\":0,\"block\":\"10.100.0.0/16\",\"pageLength\":18}"
  records: "{\"value\":\"10.100.128.0/17\",\"pool\":\"default\",\"key\":\"root:acme//wide\",\"time\":\"2027-01-02T10:00:00Z\",\"id\":\"552cf1e4a8ab85dd\",\"workspace\":\"acme\",\"name\":\"wide\",\"uid\":\"b71e59a3-962a-3af0-ae9a-7dc3b88ed3ea\",\"seal\":0}"
  seals: ""
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-0-403"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "1"
  ranges: "{\"number\":0,\"block\":\"10.100.0.0/16\",\"pageLength\":18}"
  records: "{\"value\":\"10.100.128.0/17\",\"pool\":\"default\",\"key\":\"root:acme//wide\",\"time\":\"2027-01-02T10:00:00Z\",\"id\":\"552cf1e4a8ab85dd\",\"workspace\":\"acme\",\"name\":\"wide\",\"uid\":\"b71e59a3-962a-3af0-ae9a-7dc3b88ed3ea\",\"seal\":0}"
  seals: ""
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-1-0"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "1"
  ranges: "{\"number\":1,\"block\":\"fd00:1::/48\",\"pageLength\":58}"
  records: "{\"value\":\"fd00:1::/64\",\"pool\":\"v6\",\"key\":\"root:other//v6\",\"time\":\"2027-01-02T10:00:00Z\",\"id\":\"f7bed9d4b5f30868\",\"workspace\":\"other\",\"name\":\"v6\",\"uid\":\"0af45c99-beb7-39af-8919-2665c4a05cd3\",\"verified\":false}"
  seals: ""
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-root"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "1"
  ranges: |-
    {"number":0,"block":"10.100.0.0/16","pageLength":18}
    {"number":1,"block":"fd00:1::/48","pageLength":58}
  records: ""
  seals: ""
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-seals-0"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "1"
  ranges: ""
  records: ""
  seals: |
    552cf1e4a8ab85dd 552cf1e4a8ab85dd
---
apiVersion: "v1"
kind: "ConfigMap"
metadata:
  name: "subnets-seals-5"
  labels:
    socialweb.computer/ledger: "subnets"
data:
  format: "1"
  serial: "1"
  ranges: ""
  records: ""
  seals: |
    85d502648e8e26d8 bb1ad57319b89cd8
