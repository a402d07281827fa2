# Create the Slack app from this file: see docs/slack.md.
display_information:
  name: SupportMind
  description: Remembers your customers and your fixes, so nobody repeats themselves.
  background_color: "#1f3a5f"
features:
  bot_user:
    display_name: SupportMind
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /supportmind
      description: Customer briefs, memory search and help
      usage_hint: help | brief CUSTOMER | playbook WORDS
      should_escape: true
  shortcuts:
    - name: Remember this
      type: message
      callback_id: project.remember
      description: Keep this message in the project's memory
    - name: Save as a promise
      type: message
      callback_id: shortcut.promise
      description: Keep this message as a promise, with its date
    - name: Save as the fix
      type: message
      callback_id: shortcut.fix
      description: Resolve the thread with this message as the fix
oauth_config:
  scopes:
    bot:
      - app_mentions:read # the mention that invites the bot to a channel
      - channels:history # read the support channel, catch up on it, and find a post whose fate is unknown
      - channels:read # its members, and whether it is shared with another organisation
      - groups:history # the same two, for a private channel
      - groups:read
      - chat:write
      - commands
      - files:read # the rest of a long text snippet
      - im:history # direct messages, and checking that a reminder isn't sent twice
      - im:write # remind a promise's owner
      - reactions:read # a check mark offers Resolve
      - reactions:write # the eyes that say an answer is coming
      - usergroups:read # roles given to a user group
      - users:read # teammates' names
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - reaction_added
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
