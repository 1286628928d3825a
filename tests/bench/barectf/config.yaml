# The leanest tracer that barectf gives for these events: 9 bytes each.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include:
      - stdint.yaml
    native-byte-order: little-endian
    clock-types:
      counter:
        $c-type: uint32_t
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: counter
        $features:
          packet:
            beginning-timestamp-field-type: uint32
            end-timestamp-field-type: uint32
          event-record:
            type-id-field-type: uint8
            timestamp-field-type: byte-packed-uint32
        event-record-types:
          enter:
            payload-field-type: &one-word
              class: structure
              members:
                - value: byte-packed-uint32
          leave:
            payload-field-type: *one-word
          context_switch:
            payload-field-type: *one-word
