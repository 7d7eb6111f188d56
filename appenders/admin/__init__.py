from appenders.admin.dead_letters import DeadLetterAdmin
from appenders.admin.panel import PanelAdmin
from appenders.models import Checkpoint, DeadLetter
from sources.admin_site import admin_site

admin_site().register(Checkpoint, PanelAdmin)
admin_site().register(DeadLetter, DeadLetterAdmin)
