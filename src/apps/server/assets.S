/* The console and the API's description, built into the binary as C strings. */

.macro asset name, file
  .global \name
  .hidden \name
\name:
  .incbin "\file"
  .byte 0
.endm

.section .rodata.joulepod_assets, "a"
asset joulepod_index_html, "index.html"
asset joulepod_console_js, "console.js"
asset joulepod_console_css, "console.css"
asset joulepod_icon_svg, "icon.svg"
asset joulepod_openapi_json, "openapi.json"

.section .note.GNU-stack, "", %progbits
