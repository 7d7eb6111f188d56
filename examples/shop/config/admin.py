from django.contrib.admin import AdminSite

back_office = AdminSite(name="back_office")
back_office.site_header = "Tea shop"
