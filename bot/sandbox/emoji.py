"""The emoji that the sandbox knows by Slack's names."""

_TABLE = """
white_check_mark ✅  eyes 👀  +1 👍  -1 👎  tada 🎉  pray 🙏  raised_hands 🙌  heart ❤️  thumbsup 👍  thumbsdown 👎
heavy_check_mark ✔️  x ❌  warning ⚠️  rotating_light 🚨  no_entry ⛔  no_entry_sign 🚫  question ❓  exclamation ❗
grey_question ❔  information_source ℹ️  bulb 💡  brain 🧠  memo 📝  pushpin 📌  round_pushpin 📍  paperclip 📎
link 🔗  lock 🔒  unlock 🔓  key 🔑  bell 🔔  no_bell 🔕  mute 🔇  mega 📣  loudspeaker 📢  mag 🔍  mag_right 🔎
wrench 🔧  hammer_and_wrench 🛠️  gear ⚙️  toolbox 🧰  books 📚  book 📖  bookmark 🔖  clipboard 📋  scroll 📜
page_facing_up 📄  file_folder 📁  card_index_dividers 🗂️  calendar 📆  date 📅  spiral_calendar_pad 🗓️  ticket 🎫
alarm_clock ⏰  hourglass ⌛  hourglass_flowing_sand ⏳  stopwatch ⏱️  clock3 🕒  handshake 🤝  wave 👋  ok_hand 👌
bust_in_silhouette 👤  busts_in_silhouette 👥  speech_balloon 💬  thought_balloon 💭  robot_face 🤖  sparkles ✨
star ⭐  fire 🔥  zap ⚡  rocket 🚀  dart 🎯  triangular_flag_on_post 🚩  checkered_flag 🏁  construction 🚧
bar_chart 📊  chart_with_upwards_trend 📈  chart_with_downwards_trend 📉  inbox_tray 📥  outbox_tray 📤  email ✉️
telephone_receiver 📞  iphone 📱  signal_strength 📶  satellite_antenna 📡  electric_plug 🔌  house 🏠  label 🏷️
red_circle 🔴  large_green_circle 🟢  large_yellow_circle 🟡  large_orange_circle 🟠  large_blue_circle 🔵
white_circle ⚪  repeat 🔁  arrows_counterclockwise 🔄  leftwards_arrow_with_hook ↩️  arrow_right ➡️  arrow_left ⬅️
arrow_up ⬆️  arrow_down ⬇️  double_vertical_bar ⏸️  arrow_forward ▶️  wastebasket 🗑️  pencil2 ✏️  shield 🛡️
moneybag 💰  credit_card 💳  receipt 🧾  zzz 💤  smile 😄  slightly_smiling_face 🙂  joy 😂  thinking_face 🤔
disappointed 😞  rage 😡  shushing_face 🤫  point_right 👉  compass 🧭  ab 🆎  cd 💿  new 🆕  100 💯
"""
_WORDS = _TABLE.split()
EMOJI = dict(zip(_WORDS[::2], _WORDS[1::2], strict=True))
NAMES = {symbol: name for name, symbol in reversed(EMOJI.items())}
