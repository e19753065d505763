;; The plugin in the stored archives. Its text spells out all that a call depends on, eight
;; bytes of each: the random stream, the clock, and checksums of its input and of a lookup's answer.
(module
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "length" (func $length (param i64) (result i64)))
  (import "extism:host/env" "load_u8" (func $load (param i64) (result i32)))
  (import "extism:host/env" "store_u8" (func $store (param i64 i32)))
  (import "extism:host/env" "input_length" (func $input_length (result i64)))
  (import "extism:host/env" "input_load_u8" (func $input_load (param i64) (result i32)))
  (import "extism:host/env" "output_set" (func $output_set (param i64 i64)))
  (import "extism:host/user" "lookup" (func $lookup (param i64 i64) (result i64)))
  (memory (export "memory") 1)
  (data (i32.const 512) "weather")
  (data (i32.const 1024) "{\"prompts\":[{\"name\":\"dice\",\"title\":\"Dice\",\"version\":\"1\",\"tags\":[\"game\"],\"arguments\":[{\"name\":\"text\",\"required\":true},{\"name\":\"token\",\"sensitive\":true}]},{\"name\":\"forecast\"}]}")
  (data (i32.const 4096) "{\"messages\":[{\"role\":\"user\",\"content\":{\"type\":\"text\",\"text\":\"................................................................\"}},"
    "{\"role\":\"assistant\",\"content\":{\"type\":\"resource\",\"resource\":{\"uri\":\"file:///a\",\"mimeType\":\"a/b\",\"blob\":\"AAE=\",\"_meta\":{\"r\":1.50}}}},"
    "{\"role\":\"user\",\"content\":{\"type\":\"resource_link\",\"uri\":\"file:///b\",\"name\":\"n\",\"title\":\"t\",\"description\":\"d\",\"size\":300,"
    "\"icons\":[{\"src\":\"https://example.com/i\",\"sizes\":[\"any\"],\"theme\":\"dark\"}],"
    "\"annotations\":{\"audience\":[\"user\"],\"priority\":0.5,\"lastModified\":\"2025-01-12T15:00:58Z\"},\"_meta\":{\"b\":[true,null,\"x\"],\"a\":{}}}}],\"description\":\"A throw\"}")

  ;; Copies the text at $from, which ends at a zero, into a block.
  (func $block (param $from i32) (result i64) (local $size i32) (local $to i64)
    (loop $measure
      (br_if $measure (i32.load8_u (i32.add (local.get $from) (local.tee $size (i32.add (local.get $size) (i32.const 1)))))))
    (local.set $to (call $alloc (i64.extend_i32_u (local.get $size))))
    (loop $copy
      (local.set $size (i32.sub (local.get $size) (i32.const 1)))
      (call $store (i64.add (local.get $to) (i64.extend_i32_u (local.get $size))) (i32.load8_u (i32.add (local.get $from) (local.get $size))))
      (br_if $copy (local.get $size)))
    (local.get $to))

  (func $output (param $from i32) (result i32) (local $block i64)
    (call $output_set (local.tee $block (call $block (local.get $from))) (call $length (local.get $block)))
    (i32.const 0))

  (func $mix (param $at i32) (param $byte i32)
    (i64.store (local.get $at) (i64.add (i64.mul (i64.load (local.get $at)) (i64.const 1099511628211)) (i64.extend_i32_u (local.get $byte)))))

  (func (export "describe") (result i32) (call $output (i32.const 1024)))

  (func (export "render") (result i32) (local $i i64) (local $answer i64) (local $n i32)
    (drop (call $random (i32.const 0) (i32.const 8)))
    (drop (call $clock (i32.const 0) (i64.const 1) (i32.const 8)))
    (loop $input
      (call $mix (i32.const 16) (call $input_load (local.get $i)))
      (br_if $input (i64.lt_u (local.tee $i (i64.add (local.get $i) (i64.const 1))) (call $input_length))))
    (local.set $answer (call $lookup (call $block (i32.const 512)) (call $block (i32.const 512))))
    (local.set $i (i64.const 0))
    (if (i64.ne (local.get $answer) (i64.const 0)) (then
      (loop $answered
        (call $mix (i32.const 24) (call $load (i64.add (local.get $answer) (local.get $i))))
        (br_if $answered (i64.lt_u (local.tee $i (i64.add (local.get $i) (i64.const 1))) (call $length (local.get $answer)))))))
    ;; Each half of a byte becomes a letter from a to p, over the dots.
    (loop $spell
      (i32.store8 (i32.add (i32.const 4157) (local.get $n))
        (i32.add (i32.const 97) (i32.and (i32.const 15)
          (i32.shr_u (i32.load8_u (i32.shr_u (local.get $n) (i32.const 1))) (i32.shl (i32.and (local.get $n) (i32.const 1)) (i32.const 2))))))
      (br_if $spell (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 64))))
    (call $output (i32.const 4096))))
